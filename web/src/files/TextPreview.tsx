import { Paperclip, X } from 'lucide-react'
import { memo, useId, useLayoutEffect, useMemo, useRef, useState, type KeyboardEvent, type PointerEvent } from 'react'
import { VList } from 'virtua'
import type { Attachment } from '../composer/drafts'
import { Code } from '../diff/Code'
import { colourLines } from '../diff/colour'
import { gutterFor } from '../diff/gutter'
import { splitLines } from '../diff/hunks'
import { useCursor } from '../diff/useCursor'
import { Button, IconButton } from '../ui/Button'
import { useHighlighter } from '../ui/useHighlighter'
import type { AddToContext } from './context'
import { useLinesFocus } from './Detail'
import type { Lines } from './references'
import { t } from './strings'

const LineCode = memo(Code)

interface TextPreviewProps {
  path: string
  text: string
  /** The lines that are chosen and in view at first. */
  sought?: Lines
  /** What is attached when no lines are chosen. */
  whole: Attachment
  onAdd: AddToContext
}

/** A file's lines, of which a range can be chosen: by dragging, or with Shift and a click or the arrows. */
export function TextPreview({ path, text, sought, whole, onAdd }: TextPreviewProps) {
  const id = useId()
  const frame = useRef<HTMLDivElement>(null)
  const colour = useHighlighter()
  const lines = useMemo(() => splitLines(text.replaceAll('\r\n', '\n')), [text])
  const tokensAt = useMemo(() => colourLines(lines, path, colour), [lines, path, colour])
  const cursor = useCursor(lines.length, 0, sought && sought.first - 1)
  const [anchor, setAnchor] = useState(sought && sought.first <= lines.length ? sought.last - 1 : undefined)
  const { list } = cursor
  const [start] = useState(cursor.index)
  useLayoutEffect(() => {
    if (start > 0) list.current?.scrollToIndex(start, { align: 'center' })
  }, [list, start])
  const dragging = useRef(false)
  const focus = () => frame.current?.querySelector<HTMLElement>('[role=listbox]')?.focus()
  useLinesFocus(focus)

  const ends = anchor === undefined ? undefined : [Math.min(anchor, lines.length - 1) + 1, cursor.index + 1]
  const range = ends && { first: Math.min(...ends), last: Math.max(...ends) }
  const clear = () => {
    setAnchor(undefined)
    focus()
  }
  const add = () => {
    clear()
    if (!range) return onAdd(whole)
    const { first, last } = range
    const name = `${path}:${first === last ? first : `${first}-${last}`}`
    onAdd({ name, text: `${lines.slice(first - 1, last).join('\n')}\n` })
  }

  const onKeyDown = (event: KeyboardEvent) => {
    if (cursor.navigate(event) !== undefined) return setAnchor(event.shiftKey ? (anchor ?? cursor.index) : undefined)
    if (event.key === ' ') setAnchor(range ? undefined : cursor.index)
    else if (event.key === 'Enter' && (range || event.shiftKey)) add()
    else if (event.key === 'Escape' && range) clear()
    else return
    event.preventDefault()
  }
  const press = (event: PointerEvent, index: number) => {
    dragging.current = event.pointerType === 'mouse' && event.button === 0
    if (!dragging.current) return
    if (event.shiftKey) getSelection()?.removeAllRanges()
    setAnchor(event.shiftKey ? (anchor ?? cursor.index) : index)
    cursor.place(index)
  }
  const enter = (event: PointerEvent, index: number) => {
    dragging.current &&= event.buttons === 1
    if (dragging.current) cursor.place(index)
  }
  // A finger drags to scroll, so it chooses with one tap on each end.
  const tap = (event: PointerEvent, index: number) => {
    if (event.pointerType === 'mouse') return
    setAnchor(anchor ?? index)
    cursor.place(index)
  }

  return (
    <div ref={frame} className="panel-fill" style={gutterFor(lines.length)}>
      <VList
        {...cursor.listProps}
        className="preview"
        role="listbox"
        aria-multiselectable
        aria-label={path}
        aria-activedescendant={`${id}-${cursor.index}`}
        data={lines}
        itemSize={20}
        onKeyDown={onKeyDown}
      >
        {(line, index) => (
          <div
            key={index}
            id={`${id}-${index}`}
            className="preview-line"
            role="option"
            aria-selected={range !== undefined && index + 1 >= range.first && index < range.last}
            data-current={index === cursor.index || undefined}
            onPointerDown={(event) => press(event, index)}
            onPointerEnter={(event) => enter(event, index)}
            onPointerUp={(event) => tap(event, index)}
          >
            <span className="line-number">{index + 1}</span>
            <LineCode text={line} tokens={tokensAt(index)} />
          </div>
        )}
      </VList>
      <div className="preview-foot">
        {range ? (
          <>
            <Button small variant="primary" icon={Paperclip} onClick={add}>
              {t(range.first === range.last ? 'addLine' : 'addLines', { ...range })}
            </Button>
            <IconButton small icon={X} label={t('clearSelection')} onClick={clear} />
          </>
        ) : (
          <span className="small muted">{t('selectHint')}</span>
        )}
      </div>
    </div>
  )
}
