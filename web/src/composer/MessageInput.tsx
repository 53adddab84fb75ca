import { useEffect, useLayoutEffect, useRef, useState, type ClipboardEvent, type KeyboardEvent } from 'react'
import { isComposing } from '../ui/keys'
import { attachFiles } from './attach'
import { setDraft, useDraft } from './drafts'
import type { Delivery } from './send'
import { t } from './strings'
import { findTrigger } from './trigger'
import { useEnter } from './useEnter'
import { useSuggestions } from './useSuggestions'

interface MessageInputProps {
  conversation?: string
  workspace: string
  placeholder: string
  onSubmit: (delivery: Delivery) => void
}

/** An on-screen keyboard has no Shift+Enter, and should not spring up unasked. */
const touchOnly = () => matchMedia('(hover: none) and (pointer: coarse)').matches

/** The text of the draft. A keystroke redraws this and nothing else. */
export function MessageInput({ conversation, workspace, placeholder, onSubmit }: MessageInputProps) {
  const text = useDraft(conversation, (draft) => draft.text)
  const box = useRef<HTMLTextAreaElement>(null)
  const [caret, setCaret] = useState(text.length)
  const [placed, place] = useState({ at: text.length })
  useLayoutEffect(() => box.current?.setSelectionRange(placed.at, placed.at), [placed])
  useEffect(() => {
    if (!touchOnly() && !document.querySelector('[role=dialog]')) box.current?.focus()
  }, [])
  const enter = useEnter()
  const suggestions = useSuggestions(conversation, workspace, findTrigger(text, caret), (at) => {
    place({ at })
    setCaret(at)
  })

  const onKeyDown = (event: KeyboardEvent) => {
    const pressed = enter.classify(event)
    if (pressed && !event.shiftKey && !touchOnly()) {
      event.preventDefault()
      const send = () => onSubmit(event.altKey ? 'queue' : 'steer')
      if (pressed === 'enter' && !suggestions.accept(send)) send()
    } else if (!isComposing(event) && suggestions.handleKey(event)) {
      event.preventDefault()
    }
  }
  const onPaste = ({ clipboardData, nativeEvent }: ClipboardEvent) => {
    // An office program copies a picture of the selection along with its text.
    const richText = clipboardData.types.includes('text/html') && clipboardData.getData('text/plain')
    if (clipboardData.files.length === 0 || richText) return
    nativeEvent.preventDefault()
    void attachFiles(conversation, [...clipboardData.files])
  }
  return (
    <>
      {suggestions.list}
      <div className="composer-text" data-text={text.slice(0, 4000) || placeholder}>
        <textarea
          ref={box}
          id="composer"
          rows={1}
          aria-label={t('message')}
          aria-autocomplete="list"
          placeholder={placeholder}
          value={text}
          onChange={({ target }) => {
            setDraft(conversation, { text: target.value })
            setCaret(target.selectionStart)
          }}
          onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
          onKeyDown={onKeyDown}
          onCompositionEnd={enter.onCompositionEnd}
          onPaste={onPaste}
          {...suggestions.inputProps}
        />
      </div>
    </>
  )
}
