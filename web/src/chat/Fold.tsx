import { ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'

/** Kept outside the rows, which are unmounted when they scroll away. */
const useFolds = create<Record<string, boolean>>(() => ({}))

interface FoldProps {
  id: string
  /** Holds until the user opens or closes it. */
  openByDefault?: boolean
  line: ReactNode
  children: ReactNode
}

/** One line that opens. */
export function Fold({ id, openByDefault = false, line, children }: FoldProps) {
  const open = useFolds((folds) => folds[id] ?? openByDefault)
  return (
    <div className="fold">
      <button
        type="button"
        className="fold-line row"
        aria-expanded={open}
        onClick={() => useFolds.setState({ [id]: !open })}
      >
        {line}
        <ChevronRight className="fold-arrow" />
      </button>
      {open && <div className="fold-body">{children}</div>}
    </div>
  )
}
