const controls = 'button, a, [role^=menuitem], [cmdk-item]'

/**
 * Makes a double click, or an Enter that is held down, act once. The second press would land on whatever the first
 * put in its place: Redo after Undo, or a button of the dialog that has just opened.
 */
export function ignoreRepeatedPresses() {
  const ignore = (event: Event) => {
    if (!(event.target instanceof Element && event.target.closest(controls))) return
    event.preventDefault()
    event.stopPropagation()
  }
  addEventListener('click', (event) => event.detail > 1 && ignore(event), { capture: true })
  addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && ignore(event), { capture: true })
}
