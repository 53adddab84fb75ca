import { useQuery } from '@tanstack/react-query'
import { Plus, RotateCcw, X } from 'lucide-react'
import { useState } from 'react'
import { api, data } from '../api/client'
import type { Schemas } from '../api/types'
import { applyChange, useChange } from '../api/useChange'
import { Button, IconButton } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactCode } from '../ui/ExactText'
import { TextField } from '../ui/Field'
import { Card, Loaded, Section, Setting } from '../ui/Section'
import { LossWarning } from '../ui/States'
import { t } from './strings'

type Settings = Schemas['Roots']
type Kind = keyof Settings
/** A path or a variable alone, or another agent's name with what it means. */
type Entry = [name: string, meaning?: string]

const places = ['instructions', 'skills', 'commands', 'agents', 'hooks', 'permissions'] as const
const names = ['tools', 'models', 'variables'] as const
const isTable = (kind: Kind) => kind === 'tools' || kind === 'models'

function entriesOf(roots: Settings, kind: Kind): Entry[] {
  const value = roots[kind] ?? []
  return Array.isArray(value) ? value.map((name) => [name]) : Object.entries(value)
}

/** Starts from the roots as they are now, so that another change just before it is kept. */
async function edit(kind: Kind, name: string, added: Entry[]) {
  const roots = await data(api.GET('/api/v1/extensions/roots'))
  const entries = [...entriesOf(roots, kind).filter(([other]) => other !== name), ...added]
  const value = isTable(kind) ? Object.fromEntries(entries) : entries.map(([entry]) => entry)
  await api.PUT('/api/v1/extensions/roots', { body: { ...roots, [kind]: value } })
}

const confirmReset = () =>
  showDialog((close) => (
    <ConfirmDialog
      title={t('resetTitle')}
      action={t('reset')}
      onConfirm={() => applyChange(api.DELETE('/api/v1/extensions/roots'), 'extensions')}
      onClose={close}
    >
      <p className="muted">{t('resetText')}</p>
    </ConfirmDialog>
  ))

export function SkillFolders() {
  const query = useQuery({
    queryKey: ['extensions', 'roots'],
    queryFn: () => data(api.GET('/api/v1/extensions/roots')),
  })
  const card = (roots: Settings, kinds: readonly Kind[]) => (
    <Card>
      {kinds.map((kind) => (
        <Entries key={kind} kind={kind} entries={entriesOf(roots, kind)} />
      ))}
    </Card>
  )
  const reset = (
    <Button icon={RotateCcw} onClick={confirmReset}>
      {t('reset')}
    </Button>
  )
  return (
    <>
      <Section title={t('roots')} hint={t('rootsHint')} action={reset}>
        <Loaded query={query}>{(roots) => card(roots, places)}</Loaded>
      </Section>
      {query.data && (
        <Section title={t('otherNames')} hint={t('otherNamesHint')}>
          {card(query.data, names)}
        </Section>
      )}
    </>
  )
}

function Entries({ kind, entries }: { kind: Kind; entries: Entry[] }) {
  const remove = useChange((name: string) => edit(kind, name, []), ['extensions'])
  const list = (
    <ul className="plain-list grant-list">
      {entries.map(([name, meaning]) => (
        <li key={name}>
          <ExactCode text={meaning === undefined ? name : `${name} → ${meaning || t('sameModel')}`} />
          <IconButton small icon={X} label={t('removeNamed', { name })} onClick={() => remove.mutate(name)} />
        </li>
      ))}
    </ul>
  )
  return (
    <Setting label={t(kind)} hint={entries.length > 0 ? list : t('none')}>
      <IconButton
        icon={Plus}
        label={t('addTo', { kind: t(kind) })}
        onClick={() => showDialog((close) => <EntryDialog kind={kind} entries={entries} onClose={close} />)}
      />
    </Setting>
  )
}

function EntryDialog({ kind, entries, onClose }: { kind: Kind; entries: Entry[]; onClose: () => void }) {
  const [typed, setTyped] = useState('')
  const [meaning, setMeaning] = useState('')
  const name = typed.trim().replace(/^\.\/|\/+$/g, '')
  const replaced = entries.find(([other]) => other === name)?.[1]
  const add = () => applyChange(edit(kind, name, [[name, meaning.trim()]]), 'extensions')
  return (
    <ConfirmDialog
      title={t('addTo', { kind: t(kind) })}
      action={t('add')}
      disabled={!name}
      onConfirm={add}
      onClose={onClose}
    >
      <TextField
        autoFocus
        className="mono"
        label={t(isTable(kind) || kind === 'variables' ? 'name' : 'path')}
        hint={t(`root_${kind}`)}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {isTable(kind) && (
        <TextField
          className="mono"
          label={t(`meaning_${kind}`)}
          value={meaning}
          onChange={({ target }) => setMeaning(target.value)}
        />
      )}
      {replaced && <LossWarning>{t('replacesEntry', { name, meaning: replaced })}</LossWarning>}
    </ConfirmDialog>
  )
}
