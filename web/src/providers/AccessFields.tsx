import type { Schemas } from '../api/types'
import { TextArea, TextField } from '../ui/Field'
import { Callout } from '../ui/States'
import { t } from './strings'

type Setting = NonNullable<Schemas['Preset']['needs']>[number]

export type Place = Partial<Record<Setting, string>>

/** What a cloud needs to know in place of a base URL. */
export function PlaceFields({
  needs,
  place,
  onChange,
}: {
  needs: Setting[]
  place: Place
  onChange: (fields: Place) => void
}) {
  return needs.map((setting, index) => (
    <TextField
      key={setting}
      label={t(setting)}
      required
      autoFocus={index === 0}
      value={place[setting] ?? ''}
      onChange={(event) => onChange({ [setting]: event.target.value })}
    />
  ))
}

/** Takes headers, one on each line. Of the saved ones, only the names are known. */
export function HeadersField({
  saved = [],
  value,
  onChange,
}: {
  saved?: string[] | null
  value: string
  onChange: (value: string) => void
}) {
  return (
    <details>
      <summary className="muted small">{t('moreOptions')}</summary>
      <TextArea
        label={t('headers')}
        hint={saved?.length ? t('headersSaved', { names: saved.join(', ') }) : t('headersHint')}
        className="mono"
        autoComplete="off"
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </details>
  )
}

/** A key command runs outside the sandbox, so the workbench cannot set one. */
export function KeyCommandNote({ name }: { name: string }) {
  return (
    <Callout tone="accent">
      <p>{t('needsKeyCommand')}</p>
      <code>{`ambit provider add ${name} --project ID --region global --key-command 'gcloud auth print-access-token'`}</code>
    </Callout>
  )
}
