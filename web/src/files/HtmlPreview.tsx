import { useEffect, useState } from 'react'
import { Callout, ErrorNote } from '../ui/States'
import type { FilePreview, Place } from './queries'
import { t } from './strings'

interface HtmlProps {
  place: Place
  file: FilePreview
  /** When the file was last read. Its style sheets and images are then read again too. */
  readAt: number
}

/** An HTML file, in a frame that runs no script. The frame shares the app's origin only so that the app can fill it. */
export function HtmlPreview({ place, file, readAt }: HtmlProps) {
  const [frame, setFrame] = useState<{ view: Window | null }>()
  const [error, setError] = useState<unknown>()
  useEffect(() => {
    const view = frame?.view
    if (!view) return
    let current = true
    import('./staticPage')
      .then(({ staticPage }) => staticPage(view, place, file))
      .then((root) => {
        // A page's named elements can hide the document's own properties.
        const shown = Document.prototype.querySelector.call(view.document, ':root')
        if (current && !shown?.isEqualNode(root)) shown?.replaceWith(root)
      })
      .catch((failure: unknown) => current && setError(failure))
    return () => void (current = false)
  }, [frame, place, file, readAt])
  return (
    <>
      {/<script[\s>]/i.test(file.text ?? '') && <Callout>{t('noScripts')}</Callout>}
      {error ? <ErrorNote error={error} /> : null}
      <iframe
        className="preview-frame"
        title={file.path}
        src="/frame.html"
        sandbox="allow-same-origin"
        onLoad={({ currentTarget }) => {
          // Keys that are pressed in a frame do not reach the page around it.
          currentTarget.contentWindow?.addEventListener('keydown', ({ key }) => {
            if (key === 'Escape')
              currentTarget.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true, cancelable: true }))
          })
          setFrame({ view: currentTarget.contentWindow })
        }}
      />
    </>
  )
}
