import { useLayoutEffect, useRef } from 'react'
import { t } from './strings'

// oxlint-disable-next-line no-control-regex -- it matches terminal escapes
const escapes = /\u001b(?:\[[0-?]*[ -/]*[@-~]|\][^\u0007\u001b]*(?:\u0007|\u001b\\))/g

/** What a terminal would have left on the screen: no escapes, and a progress bar's last state only. */
export const plainOutput = (text: string) =>
  text
    .replaceAll(escapes, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd()

/**
 * A command's or a tool's text. While `live`, it keeps to its end unless the user has scrolled up.
 * A terminal's `screen` keeps its rows and columns.
 */
export function Output({ text, live, screen }: { text: string; live?: boolean; screen?: boolean }) {
  const box = useRef<HTMLPreElement>(null)
  const atEnd = useRef(true)
  useLayoutEffect(() => {
    if (live && text && atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight)
  }, [live, text])
  return (
    <pre
      ref={box}
      className={screen ? 'verbatim output screen' : 'verbatim output'}
      role="group"
      aria-label={t('output')}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        atEnd.current = scrollHeight - scrollTop - clientHeight < 4
      }}
    >
      {plainOutput(text) || <span className="muted">{t('noOutput')}</span>}
    </pre>
  )
}
