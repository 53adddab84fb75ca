import 'temml/dist/Temml-Local.css'
import temml from 'temml'

/** Turns TeX into MathML, or returns undefined if it is broken. Commands that link, load or style are refused. */
export function typeset(tex: string, displayMode: boolean) {
  const holder = document.createElement('span')
  try {
    temml.render(tex, holder, { displayMode, throwOnError: true, trust: false, annotate: true, maxSize: [20, 200] })
  } catch {
    return undefined
  }
  // \label and \ref make these without trust.
  for (const element of holder.querySelectorAll('[id], [href]')) {
    element.removeAttribute('id')
    element.removeAttribute('href')
  }
  return holder
}
