import './approvals.css'
import type { LucideIcon } from 'lucide-react'
import { useRef, type KeyboardEvent, type ReactNode } from 'react'
import { focusComposer } from '../composer/drafts'
import { useCommands } from '../ui/commands'
import { ExactText } from '../ui/ExactText'
import { isComposing, Keys, matches } from '../ui/keys'
import { t } from './strings'

const goToChord = 'Mod+J'

interface DockedCardProps {
  kind: 'approval' | 'question'
  icon: LucideIcon
  headline: string
  footer: ReactNode
  onKeyDown: (event: KeyboardEvent) => void
  children: ReactNode
}

/**
 * The card above the composer in which a run waits for the user. It never takes the focus, and its keys work only
 * while the user has put the focus in it, so typing cannot answer it.
 */
export function DockedCard({ kind, icon: Icon, headline, footer, onKeyDown, children }: DockedCardProps) {
  const details = useRef<HTMLDivElement>(null)
  useCommands([{ label: t(`${kind}GoTo`), icon: Icon, chord: goToChord, run: () => details.current?.focus() }], 3)
  const hear = (event: KeyboardEvent) => {
    if (isComposing(event) || event.repeat) return
    if (matches(event, 'Escape')) focusComposer()
    else onKeyDown(event)
  }
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- it hears the keys of the controls within
    <section className="approval" data-kind={kind} aria-label={t(`${kind}Label`)} onKeyDown={hear}>
      <header className="row">
        <Icon />
        <h2 className="grow">
          <span role="alert">
            <ExactText text={headline} />
          </span>
        </h2>
        <span className="approval-go key-hint">
          <Keys chord={goToChord} />
        </span>
      </header>
      <div ref={details} className="approval-details" role="group" aria-label={t(`${kind}Details`)} tabIndex={0}>
        {children}
      </div>
      <footer>{footer}</footer>
    </section>
  )
}
