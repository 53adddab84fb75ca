import { ArrowLeft, Maximize2, Minimize2 } from 'lucide-react'
import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react'
import { ShortPath } from '../diff/FileHeading'
import { IconButton } from '../ui/Button'
import { Modal } from '../ui/Dialog'
import { useColumn } from '../ui/layout'
import { t } from './strings'

/** A list that a detail covers. It keeps its place meanwhile, and gets the focus back afterwards. */
export function ListWithDetail({ detail, children }: { detail: ReactNode; children: ReactNode }) {
  const focused = useRef<HTMLElement>(null)
  const covered = Boolean(detail)
  useEffect(() => {
    if (!covered) focused.current?.focus({ preventScroll: true })
  }, [covered])
  return (
    <div className="panel-fill">
      <div className="panel-fill" inert={covered} onFocus={(event) => (focused.current = event.target)}>
        {children}
      </div>
      {covered && <div className="panel-cover">{detail}</div>}
    </div>
  )
}

interface DetailProps {
  title: string
  actions?: ReactNode
  onBack: () => void
  /** Drawn in the panel, or across the window. */
  children: (wide: boolean) => ReactNode
}

/** One thing from a panel's list, with a way back and a way to see it larger. */
export function Detail({ title, actions, onBack, children }: DetailProps) {
  const [wide, setWide] = useState(false)
  const { drawer } = useColumn('panel')
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== 'Escape' || wide || event.defaultPrevented) return
    event.preventDefault()
    event.stopPropagation()
    onBack()
  }
  const content = (
    <Focused key={String(wide)} onKeyDown={onKeyDown}>
      <div className="detail-bar">
        {!wide && <IconButton icon={ArrowLeft} label={t('back')} chord="Escape" onClick={onBack} />}
        <ShortPath path={title} />
        {actions}
        {!drawer && (
          <IconButton
            icon={wide ? Minimize2 : Maximize2}
            label={t(wide ? 'shrink' : 'enlarge')}
            onClick={() => setWide(!wide)}
          />
        )}
      </div>
      {children(wide)}
    </Focused>
  )
  return wide ? (
    <Modal title={title} className="dialog enlarged" onClose={() => setWide(false)}>
      {content}
    </Modal>
  ) : (
    content
  )
}

/** Takes the focus that its opening left without a place, but none from the composer. */
function Focused({ children, ...handlers }: { children: ReactNode; onKeyDown: (event: KeyboardEvent) => void }) {
  const frame = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const active = document.activeElement
    if (active === document.body || active?.closest('[inert]')) frame.current?.focus()
  }, [])
  return (
    <div ref={frame} className="panel-fill detail" tabIndex={-1} {...handlers}>
      {children}
    </div>
  )
}

/** Passes a detail's focus on to its list of lines, once that has loaded. */
export function useLinesFocus(focus: () => void) {
  const first = useRef(focus)
  useEffect(() => {
    if (document.activeElement?.matches('.detail, body, [inert] *')) first.current()
  }, [])
}
