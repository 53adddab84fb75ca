import { Pencil, Trash2 } from 'lucide-react'
import { useEffect, useRef, useState, type KeyboardEvent } from 'react'
import { Button, IconButton } from '../ui/Button'
import { TextArea } from '../ui/Field'
import { isComposing, Keys, matches } from '../ui/keys'
import { toast } from '../ui/toast'
import { t } from './strings'

export function SavedComment({ text, onEdit, onRemove }: { text: string; onEdit: () => void; onRemove: () => void }) {
  return (
    <div className="comment saved">
      <p className="grow">{text}</p>
      <IconButton small icon={Pencil} label={t('editComment')} onClick={onEdit} />
      <IconButton small icon={Trash2} label={t('removeComment')} onClick={onRemove} />
    </div>
  )
}

/** Reports each keystroke. Cancel and Escape report the text with which it opened. */
export function CommentEditor({
  initial,
  onChange,
  onClose,
}: {
  initial: string
  onChange: (text: string) => void
  onClose: () => void
}) {
  const [original] = useState(initial)
  const field = useRef<HTMLTextAreaElement>(null)
  useEffect(() => {
    field.current?.focus()
    field.current?.setSelectionRange(original.length, original.length)
    field.current?.closest('.comment')?.scrollIntoView({ block: 'nearest' })
  }, [original])
  const cancel = () => {
    const typed = field.current?.value ?? original
    if (typed !== original)
      toast(t('commentDiscarded'), { action: { label: t('bringBack'), run: () => onChange(typed) } })
    onChange(original)
    onClose()
  }
  const onKeyDown = (event: KeyboardEvent) => {
    if (isComposing(event) || !(matches(event, 'Escape') || matches(event, 'Mod+Enter'))) return
    event.preventDefault()
    event.stopPropagation()
    if (matches(event, 'Escape')) cancel()
    else onClose()
  }
  return (
    <div className="comment editing">
      <TextArea
        ref={field}
        hideLabel
        label={t('comment')}
        placeholder={t('commentPlaceholder')}
        rows={2}
        defaultValue={original}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="dialog-actions">
        <Button small variant="ghost" onClick={cancel}>
          {t('cancel')}
        </Button>
        <Button small variant="primary" onClick={onClose}>
          {t('saveComment')} <Keys chord="Mod+Enter" />
        </Button>
      </div>
    </div>
  )
}
