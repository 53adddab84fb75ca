import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { hasCode } from '../api/error'
import type { Schemas } from '../api/types'
import { Verbatim } from '../extensions/parts'
import { Button } from '../ui/Button'
import { Disclosure } from '../ui/Disclosure'
import { TextArea } from '../ui/Field'
import { Keys, matches } from '../ui/keys'
import { Callout, ErrorNote } from '../ui/States'
import { useUnsaved } from '../ui/useUnsaved'
import { t } from './strings'

type Revised = Schemas['Revised']

interface FileEditorProps {
  /** Tells this file's draft from any other's. */
  id: string
  label: string
  placeholder?: string
  saved: Revised
  /** Saves, and whether or not that succeeds, reads the file again. */
  onSave: (edited: Revised) => Promise<unknown>
  status: (text: string) => ReactNode
}

/** Edits a file that others may change meanwhile. Neither version is lost unless the user says so. */
export function FileEditor({ id, label, placeholder, saved, onSave, status }: FileEditorProps) {
  const [draft, setDraft] = useUnsaved<Revised>(id)
  const save = useMutation({ mutationFn: onSave, onSuccess: () => setDraft(undefined), meta: { inline: true } })
  const { text, revision } = draft ?? saved
  const outdated = revision !== saved.revision && !save.isPending
  const submit = () => draft && !save.isPending && save.mutate(draft)
  const discard = () => {
    setDraft(undefined)
    save.reset()
  }
  return (
    <div className="stack">
      <TextArea
        hideLabel
        className="mono file-editor"
        label={label}
        placeholder={placeholder}
        spellCheck={false}
        readOnly={save.isPending}
        value={text}
        onChange={({ target }) => setDraft(target.value === saved.text ? undefined : { text: target.value, revision })}
        onKeyDown={(event) => {
          if (!matches(event, 'Mod+S')) return
          event.preventDefault()
          submit()
        }}
      />
      {outdated && (
        <Callout tone="warning" role="alert">
          {t('outdated')}
          <Disclosure line={t('theirVersion')}>
            <Verbatim label={t('theirVersion')} text={saved.text} />
          </Disclosure>
        </Callout>
      )}
      <ErrorNote error={!(outdated && hasCode(save.error, 'stale')) && save.error} />
      <div className="row editor-actions">
        <span className="grow small muted">{status(text)}</span>
        <span className="small muted" role="status">
          {draft ? t('unsaved') : save.isSuccess && t('saved')}
        </span>
        {draft && <Button onClick={discard}>{t('discard')}</Button>}
        {outdated ? (
          <Button variant="danger" onClick={() => save.mutate({ text, revision: saved.revision })}>
            {t('overwrite')}
          </Button>
        ) : (
          <Button variant="primary" disabled={!draft} busy={save.isPending} onClick={submit}>
            {t('save')}
            <span className="editor-chord" aria-hidden>
              <Keys chord="Mod+S" />
            </span>
          </Button>
        )}
      </div>
    </div>
  )
}
