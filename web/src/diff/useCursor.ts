import { useRef, useState, type KeyboardEvent } from 'react'
import type { VListHandle } from 'virtua'

const rowsInAPage = 20
const steps: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: rowsInAPage,
  PageUp: -rowsInAPage,
  End: Infinity,
  Home: -Infinity,
}

/**
 * The current row of a virtual list. The list itself keeps the focus, since its rows come and go.
 * `headroom` is the height of whatever sticks to the list's top.
 */
export function useCursor(count: number, headroom = 0, start = 0) {
  const list = useRef<VListHandle>(null)
  const scrolledByHand = useRef(false)
  const [wanted, setWanted] = useState(start)
  const within = (row: number) => Math.max(0, Math.min(count - 1, row))
  const index = within(wanted)

  const place = (row: number) => {
    scrolledByHand.current = false
    setWanted(row)
  }

  const moveTo = (row: number) => {
    place(row)
    const above = list.current && list.current.getItemOffset(row) - headroom < list.current.scrollOffset
    list.current?.scrollToIndex(row, above ? { align: 'start', offset: -headroom } : { align: 'nearest' })
  }

  /** The row from which keys carry on: after scrolling away from the current one, the first in view. */
  const origin = () => {
    if (!list.current || !scrolledByHand.current) return index
    const { scrollOffset, viewportSize } = list.current
    const first = list.current.findItemIndex(scrollOffset + headroom)
    return index < first || index > list.current.findItemIndex(scrollOffset + viewportSize) ? first : index
  }

  /** Obeys the arrow and page keys, and returns the row reached. */
  const navigate = (event: KeyboardEvent) => {
    const step = steps[event.key]
    if (step === undefined || event.altKey || count === 0) return undefined
    event.preventDefault()
    const row = within(origin() + step)
    moveTo(row)
    return row
  }

  const byHand = () => void (scrolledByHand.current = true)
  const listProps = { ref: list, tabIndex: 0, onWheel: byHand, keepMounted: count > 0 ? [index] : [] }
  return { index, list, listProps, place, moveTo, origin, navigate }
}
