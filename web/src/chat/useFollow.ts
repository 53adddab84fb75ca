import { useCallback, useLayoutEffect, useRef, useState, type RefObject } from 'react'

/** A scroll this soon after a wheel, a touch or a key is the user's, and not the list correcting its estimates. */
const gestureWindow = 1000

/** Keeps a scroller at its end as its content grows, until the user scrolls up; then again once they return. */
export function useFollow(scroller: RefObject<HTMLElement | null>, atFirst: boolean) {
  const [following, setFollowing] = useState(atFirst)
  const follows = useRef(atFirst)
  const follow = useCallback(
    (on: boolean) => {
      follows.current = on
      setFollowing(on)
      if (on) scroller.current?.scrollTo(0, scroller.current.scrollHeight)
    },
    [scroller],
  )

  useLayoutEffect(() => {
    const box = scroller.current
    if (!box?.firstElementChild) return
    let top = box.scrollTop
    let gestureEnds = 0
    const atEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < 3
    const byUser = () => performance.now() < gestureEnds
    const listening = new AbortController()
    const on = <Type extends keyof HTMLElementEventMap>(
      type: Type,
      listener: (event: HTMLElementEventMap[Type]) => void,
    ) => box.addEventListener(type, listener, { passive: true, signal: listening.signal })

    const gesture = () => (gestureEnds = performance.now() + gestureWindow)
    for (const type of ['wheel', 'touchmove', 'keydown', 'pointerdown', 'focusin'] as const) on(type, gesture)
    on('scroll', () => {
      const moved = box.scrollTop - top
      top = box.scrollTop
      // Dragging the scrollbar makes no events but these.
      if (byUser() && box.matches(':active')) gesture()
      if (moved < 0 && !atEnd() && (byUser() || box.matches(':active'))) follow(false)
      else if (moved > 0 && atEnd()) follow(true)
    })
    // A wheel scrolls smoothly, and its first pixel must not lose a race with the next piece of a reply.
    on('wheel', ({ deltaY, target }) => {
      const inner = (target as Element).closest('.output')?.scrollTop
      if (deltaY < 0 && box.scrollTop > 0 && !inner) follow(false)
    })
    // What the user opens stays where it is.
    on('click', ({ target }) => (target as Element).closest('.fold-line') && follow(false))

    const sizes = new ResizeObserver(() => {
      if (follows.current) box.scrollTop = box.scrollHeight
      else if (atEnd() && byUser()) follow(true)
      if (follows.current) top = box.scrollTop
    })
    sizes.observe(box)
    sizes.observe(box.firstElementChild)
    return () => {
      listening.abort()
      sizes.disconnect()
    }
  }, [scroller, follow])

  return { following, follow }
}
