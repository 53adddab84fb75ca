import clsx from 'clsx'
import { Check, Copy, LoaderCircle, type LucideIcon } from 'lucide-react'
import { Tooltip } from 'radix-ui'
import { useEffect, useState, type ComponentProps, type ReactElement, type ReactNode } from 'react'
import { Keys } from './keys'
import { t } from './strings'
import { toast } from './toast'

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger'
  small?: boolean
  icon?: LucideIcon
  /** Shows a spinner and ignores presses, but keeps the focus. */
  busy?: boolean
}

export function Button({
  variant = 'secondary',
  small,
  icon: Icon,
  busy,
  className,
  children,
  onClick,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={clsx('button', variant, { small }, className)}
      aria-busy={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  )
}

interface IconButtonProps extends Omit<ButtonProps, 'children'> {
  icon: LucideIcon
  label: string
  chord?: string
}

export function IconButton({ label, chord, className, ...rest }: IconButtonProps) {
  return (
    <Tip text={label} chord={chord}>
      <Button variant="ghost" aria-label={label} className={clsx('icon', className)} {...rest} />
    </Tip>
  )
}

export function Tip({ text, chord, children }: { text: ReactNode; chord?: string; children: ReactElement }) {
  return (
    <Tooltip.Root disableHoverableContent>
      {/* A tip that opened on focus would take the Escape meant for its dialog. */}
      <Tooltip.Trigger asChild onFocus={(event) => event.preventDefault()}>
        {children}
      </Tooltip.Trigger>
      <Tooltip.Portal>
        <Tooltip.Content className="tooltip" sideOffset={6} collisionPadding={8}>
          {text}
          {chord && <Keys chord={chord} />}
        </Tooltip.Content>
      </Tooltip.Portal>
    </Tooltip.Root>
  )
}

export const Spinner = () => <LoaderCircle className="spinner" />

export function CopyButton({ text, label = t('copy') }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false)
  useEffect(() => {
    if (!copied) return
    const timer = setTimeout(() => setCopied(false), 1500)
    return () => clearTimeout(timer)
  }, [copied])
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text)
      setCopied(true)
    } catch {
      toast(t('copyFailed'), { tone: 'danger' })
    }
  }
  return <IconButton small icon={copied ? Check : Copy} label={copied ? t('copied') : label} onClick={copy} />
}
