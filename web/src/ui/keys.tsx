import type { KeyboardEvent as ReactKeyboardEvent } from 'react'

const apple = () => /Mac|iPhone|iPad/.test(navigator.userAgent)

/** Says whether a key belongs to an input method. Safari reports the confirming key after the composition, as 229. */
export function isComposing(event: KeyboardEvent | ReactKeyboardEvent) {
  const native = 'nativeEvent' in event ? event.nativeEvent : event
  return native.isComposing || native.keyCode === 229
}

export const isTyping = (target: EventTarget | null) =>
  target instanceof HTMLElement && target.matches('input, textarea, select')

/** Matches a chord such as "Mod+Shift+O". Under a Hangul layout a letter is known by its place on the keyboard. */
export function matches(event: KeyboardEvent | ReactKeyboardEvent, chord: string) {
  const parts = chord.split('+')
  const key = parts.at(-1) ?? ''
  const typed = /^[ -~]+$/.test(event.key) && event.key !== 'Process' ? event.key : event.code.replace('Key', '')
  return (
    typed.toLowerCase() === key.toLowerCase() &&
    (apple() ? event.metaKey : event.ctrlKey) === parts.includes('Mod') &&
    event.altKey === parts.includes('Alt') &&
    (key === '?' || event.shiftKey === parts.includes('Shift'))
  )
}

/** Shows a chord as this system writes it. */
export function Keys({ chord }: { chord: string }) {
  const arrows = { ArrowUp: '↑', ArrowDown: '↓', Escape: 'Esc' }
  const names: Record<string, string> = apple()
    ? { ...arrows, Mod: '⌘', Shift: '⇧', Alt: '⌥', Enter: '↩' }
    : { ...arrows, Mod: 'Ctrl' }
  return (
    <kbd>
      {chord
        .split('+')
        .map((part) => names[part] ?? part)
        .join(apple() ? '' : ' ')}
    </kbd>
  )
}
