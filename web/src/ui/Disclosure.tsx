import { ChevronRight } from 'lucide-react'
import { useState, type ReactNode } from 'react'

/** A line that opens. What it holds is drawn, and so loaded, only then. */
export function Disclosure({
  line,
  openAtFirst = false,
  children,
}: {
  line: ReactNode
  openAtFirst?: boolean
  children: ReactNode
}) {
  const [open, setOpen] = useState(openAtFirst)
  return (
    <details className="disclosure" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="row">
        <ChevronRight />
        {line}
      </summary>
      {open && <div className="stack">{children}</div>}
    </details>
  )
}
