import clsx from 'clsx'
import { X } from 'lucide-react'
import { Dialog as Primitive } from 'radix-ui'
import { useState, type ReactNode } from 'react'
import { Button } from './Button'
import { showDialog } from './dialogs'
import { Form } from './Form'
import { isComposing } from './keys'
import { restoreFocus } from './Page'
import { ErrorNote } from './States'
import { t } from './strings'
import { useAttempt } from './useAttempt'
import { useElapsed } from './useElapsed'

const doubleClickTime = 400

interface ModalProps {
  title: string
  onClose: () => void
  className: string
  /** A click outside does not close it, for a form that is filled in from other windows. */
  sticky?: boolean
  children: ReactNode
}

/**
 * A bare modal layer, open for as long as it is mounted. It draws its own scrim,
 * since the library's injects a style element, which the page's policy forbids.
 */
export function Modal({ title, onClose, className, sticky, children }: ModalProps) {
  const [opener] = useState(() => {
    const active = document.activeElement
    const menuTrigger = active?.closest('[role=menu]')?.getAttribute('aria-labelledby')
    return menuTrigger ? document.getElementById(menuTrigger) : active
  })
  // A click outside is a slip if it is the second of the two that opened the dialog, or would throw away what was typed.
  const settled = useElapsed(doubleClickTime)
  const [edited, setEdited] = useState(false)
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <div className="scrim" />
        <Primitive.Content
          className={className}
          aria-describedby={undefined}
          onEscapeKeyDown={(event) => isComposing(event) && event.preventDefault()}
          onInput={({ target }) => (target as Element).closest('form') && setEdited(true)}
          onInteractOutside={(event) => (sticky || edited || !settled) && event.preventDefault()}
          onCloseAutoFocus={() => {
            if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus()
            restoreFocus()
          }}
        >
          <Primitive.Title hidden>{title}</Primitive.Title>
          {children}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  )
}

/** A dialog, open for as long as it is mounted. */
export function Dialog({ title, onClose, wide, sticky, children }: Omit<ModalProps, 'className'> & { wide?: boolean }) {
  return (
    <Modal title={title} onClose={onClose} sticky={sticky} className={clsx('dialog', { wide })}>
      <h2 className="dialog-title">{title}</h2>
      <div className="dialog-body stack">{children}</div>
      <Button variant="ghost" className="icon dialog-close" icon={X} aria-label={t('close')} onClick={onClose} />
    </Modal>
  )
}

export const DialogActions = ({ children }: { children: ReactNode }) => <div className="dialog-actions">{children}</div>

interface ConfirmProps {
  title: string
  /** The label of the button that goes ahead. */
  action: string
  danger?: boolean
  disabled?: boolean
  wide?: boolean
  /** The dialog closes when this succeeds, and shows the error when it fails. */
  onConfirm: () => Promise<unknown>
  onClose: () => void
  children: ReactNode
}

/** A question or a short form, with Cancel and one action. */
export function ConfirmDialog({ title, action, danger, disabled, wide, onConfirm, onClose, children }: ConfirmProps) {
  const { busy, error, attempt } = useAttempt()
  return (
    <Dialog title={title} wide={wide} onClose={onClose}>
      <Form className="stack" onSubmit={() => attempt(() => onConfirm().then(onClose))}>
        {children}
        <ErrorNote error={error} />
        <DialogActions>
          <Button onClick={onClose}>{t('cancel')}</Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={busy} disabled={disabled}>
            {action}
          </Button>
        </DialogActions>
      </Form>
    </Dialog>
  )
}

/** Asks before something that cannot be taken back. */
export const confirmLoss = (
  words: { title: string; text: string; action: string },
  onConfirm: () => Promise<unknown>,
) =>
  showDialog((close) => (
    <ConfirmDialog danger title={words.title} action={words.action} onConfirm={onConfirm} onClose={close}>
      <p className="muted">{words.text}</p>
    </ConfirmDialog>
  ))
