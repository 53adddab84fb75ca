import { useMutation, useQuery } from '@tanstack/react-query'
import { lazy, Suspense, useState } from 'react'
import { all, api } from '../api/client'
import { hasCode } from '../api/error'
import { providersQuery } from '../api/resources'
import { saveProvider } from '../api/saveProvider'
import type { Schemas } from '../api/types'
import { Button } from '../ui/Button'
import { DialogActions } from '../ui/Dialog'
import { Checkbox, SelectField, TextField } from '../ui/Field'
import { Form } from '../ui/Form'
import { sameOrigin } from '../ui/OutsideLink'
import { Callout, ErrorNote, LossWarning } from '../ui/States'
import { withVault } from '../vault/withVault'
import { HeadersField, PlaceFields, type Place } from './AccessFields'
import { protocols } from './names'
import { t } from './strings'

const ProviderSignIn = lazy(async () => ({ default: (await import('./ProviderSignIn')).ProviderSignIn }))

type Provider = Schemas['Provider']

export interface Service
  extends
    Pick<Provider, 'name' | 'protocol' | 'base_url'>,
    Partial<
      Pick<Provider, 'model' | 'has_key' | 'key_variable' | 'has_key_command' | 'headers' | 'sign_in' | 'signed_in'>
    >,
    Pick<Schemas['Preset'], 'needs' | 'needs_key_command'> {
  kind: 'preset' | 'found' | 'other' | 'saved'
  models?: Schemas['Model'][]
}

type Draft = Pick<Provider, 'name' | 'protocol' | 'base_url'> & Place & { key: string; headerLines: string }

const request = ({ name, protocol, base_url, key, headerLines, resource, region, project }: Draft) => ({
  path: { name: name.trim() },
  body: {
    protocol,
    base_url: base_url.trim(),
    key: key.trim() || undefined,
    headers: headerLines.split('\n'),
    resource,
    region,
    project,
  },
})

interface ConnectionFormProps {
  service: Service
  makeDefault?: boolean
  submitLabel?: string
  onDone: () => void
  onCancel?: () => void
}

export function ConnectionForm({
  service,
  makeDefault,
  submitLabel = t('save'),
  onDone,
  onCancel,
}: ConnectionFormProps) {
  const [draft, setDraft] = useState<Draft>({ ...service, key: '', headerLines: '' })
  const [signedIn, setSignedIn] = useState(false)
  const [chosen, setChosen] = useState(service.model ?? service.models?.[0]?.id ?? '')
  const providers = useQuery(providersQuery).data
  const [agreed, setAgreed] = useState(false)
  const test = useMutation({
    mutationFn: (tried: Draft) => {
      const { path, body } = request(tried)
      return withVault(() =>
        all((query) => api.POST('/api/v1/providers/{name}/test', { params: { path, query }, body })),
      )
    },
    meta: { inline: true },
  })
  const models = test.data ?? service.models ?? []
  const model = chosen || (models.length === 1 ? models[0] : models.find(({ suggested }) => suggested))?.id || ''
  const saved = providers?.find(({ name }) => name === draft.name.trim())
  const hasSecrets =
    saved && (saved.has_key || saved.has_key_command || saved.signed_in || Boolean(saved.headers?.length))
  // A cloud's address is made from its place, so it may well be another.
  const moved = Boolean(hasSecrets && !sameOrigin(saved.base_url, draft.base_url))
  const save = useMutation({
    mutationFn: async () => {
      const { path, body } = request(draft)
      const change = { ...body, model: model.trim(), remove_key: moved && agreed }
      await withVault(() => saveProvider(path.name, change, makeDefault))
    },
    onSuccess: () => onDone(),
    meta: { inline: true },
  })
  const change = (fields: Partial<Draft>, pasted = false) => {
    const next = { ...draft, ...fields }
    setDraft(next)
    if (pasted && next.base_url) test.mutate(next)
    else test.reset()
  }
  // Some servers cannot list their models, and work all the same.
  const ready =
    test.isSuccess ||
    hasCode(test.error, 'provider_failed') ||
    service.kind === 'found' ||
    (service.kind === 'saved' && !draft.key)
  // A ChatGPT plan has no key, so a new one has nothing to test until the user has signed in.
  const plan = service.sign_in === 'chatgpt' && (service.kind === 'preset' || service.signed_in)
  const signIn = service.sign_in && !signedIn && (plan || service.sign_in === 'openrouter') && (
    <Suspense>
      <ProviderSignIn
        kind={service.sign_in}
        name={service.name}
        draft={request(draft).body}
        onSignedIn={() => {
          setSignedIn(true)
          change({ key: '' }, true)
        }}
      />
    </Suspense>
  )
  if (plan && service.kind === 'preset' && !signedIn) return signIn
  const form = (
    <Form
      className="stack"
      onSubmit={() => {
        if (ready) save.mutate()
        else test.mutate(draft)
      }}
    >
      {(service.kind === 'other' || service.kind === 'saved') && (
        <AddressFields draft={draft} isNew={service.kind === 'other'} onChange={change} />
      )}
      {service.needs && <PlaceFields needs={service.needs} place={draft} onChange={change} />}
      {service.kind !== 'found' && !plan && !signedIn && (
        <TextField
          label={t('key')}
          type="password"
          autoFocus={service.kind === 'preset' && !service.needs}
          required={service.kind === 'preset' && !service.key_variable}
          hint={moved ? t('keyHint') : keyHint(service)}
          value={draft.key}
          onChange={(event) =>
            change({ key: event.target.value }, (event.nativeEvent as InputEvent).inputType === 'insertFromPaste')
          }
        />
      )}
      {service.kind !== 'found' && !plan && (
        <HeadersField
          saved={moved ? [] : service.headers}
          value={draft.headerLines}
          onChange={(headerLines) => change({ headerLines })}
        />
      )}
      {test.data && (
        <Callout tone="success" role="status">
          {t('connected', { count: test.data.length })}
        </Callout>
      )}
      <ErrorNote error={save.error ?? test.error} />
      {ready && (
        <ModelField
          key={test.status}
          next={test.isSuccess || service.kind === 'found'}
          models={models}
          value={model}
          onChange={setChosen}
        />
      )}
      {hasSecrets && !signedIn && (moved || draft.key || service.kind === 'preset') && !save.isPending && (
        <LossWarning>
          {t(moved ? 'deletesSecrets' : 'replacesKey', { name: saved.name, url: saved.base_url })}
          {moved && ready && !draft.key && (
            <Checkbox
              required
              label={t('deleteSecrets')}
              checked={agreed}
              onChange={({ target }) => setAgreed(target.checked)}
            />
          )}
        </LossWarning>
      )}
      <DialogActions>
        {onCancel && <Button onClick={onCancel}>{t('cancel')}</Button>}
        {ready && !test.isSuccess && service.kind !== 'found' && (
          <Button busy={test.isPending} onClick={() => test.mutate(draft)}>
            {t('test')}
          </Button>
        )}
        <Button type="submit" variant="primary" busy={ready ? save.isPending : test.isPending}>
          {ready ? submitLabel : t('test')}
        </Button>
      </DialogActions>
    </Form>
  )
  return (
    <div className="stack">
      {signIn}
      {form}
    </div>
  )
}

function keyHint({ kind, has_key, has_key_command, key_variable }: Service) {
  if (has_key) return t('keySaved')
  if (has_key_command) return t('keyCommandSaved')
  if (key_variable) return t('keyVariable', { variable: key_variable })
  return t(kind === 'preset' ? 'keyHint' : 'keyOptional')
}

function AddressFields({
  draft,
  isNew,
  onChange,
}: {
  draft: Draft
  isNew: boolean
  onChange: (fields: Partial<Draft>) => void
}) {
  const taken = useQuery(providersQuery).data?.some(({ name }) => name === draft.name.trim())
  return (
    <>
      <TextField
        label={t('baseUrl')}
        hint={t('baseUrlHint')}
        inputMode="url"
        required
        autoFocus
        value={draft.base_url}
        onChange={(event) => onChange({ base_url: event.target.value })}
      />
      <div className="field-row">
        <SelectField
          label={t('protocol')}
          value={draft.protocol}
          onChange={(event) => onChange({ protocol: event.target.value as Draft['protocol'] })}
        >
          {Object.entries(protocols).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </SelectField>
        {isNew && (
          <TextField
            label={t('name')}
            hint={taken && t('nameTaken')}
            required
            value={draft.name}
            onChange={(event) => onChange({ name: event.target.value })}
          />
        )}
      </div>
    </>
  )
}

function ModelField({
  next,
  models,
  value,
  onChange,
}: {
  /** It is what the user has to do next, so it takes the focus. */
  next: boolean
  models: Schemas['Model'][]
  value: string
  onChange: (model: string) => void
}) {
  const field = {
    label: t('model'),
    required: true,
    autoFocus: next,
    value,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  }
  if (models.length === 0) return <TextField hint={t('modelHint')} {...field} />
  const names = new Set([...models.map(({ id }) => id), value].filter(Boolean))
  return (
    <SelectField {...field}>
      <option value="" disabled>
        {t('chooseModel')}
      </option>
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </SelectField>
  )
}
