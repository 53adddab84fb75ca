import { useQuery } from '@tanstack/react-query'
import { Plus } from 'lucide-react'
import { useState } from 'react'
import { all, api } from '../api/client'
import { workspacesQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { applyChange, useChange } from '../api/useChange'
import { baseName } from '../i18n/format'
import { Button } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactCode, ExactText } from '../ui/ExactText'
import { TextField } from '../ui/Field'
import { Card, EmptyCard, Loaded, Section, Setting } from '../ui/Section'
import { toast } from '../ui/toast'
import { FolderSelect } from '../workspaces/FolderSelect'
import { t } from './permissionStrings'
import { RuleForms } from './RuleForms'

export function Rules() {
  const rules = useQuery({
    queryKey: ['rules'],
    queryFn: () => all((query) => api.GET('/api/v1/rules', { params: { query } })),
  })
  const folders = useQuery(workspacesQuery).data?.filter((folder) => !folder.missing) ?? []
  const add = (
    <Button
      icon={Plus}
      disabled={folders.length === 0}
      onClick={() => showDialog((close) => <RuleDialog folders={folders} onClose={close} />)}
    >
      {t('addRule')}
    </Button>
  )
  return (
    <Section title={t('rules')} hint={t('rulesHint')} action={add}>
      <Loaded query={rules}>
        {(items) =>
          items.length === 0 ? (
            <EmptyCard>{t('noRules')}</EmptyCard>
          ) : (
            [...new Set(items.map((rule) => rule.workspace))].map((workspace) => (
              <div key={workspace}>
                <h3 className="settings-subheading">
                  {baseName(workspace)} <span className="muted small">{workspace}</span>
                </h3>
                <Card>{items.map((rule) => rule.workspace === workspace && <Rule key={rule.id} rule={rule} />)}</Card>
              </div>
            ))
          )
        }
      </Loaded>
    </Section>
  )
}

function Rule({ rule: { id, rule, executable } }: { rule: Schemas['Rule'] }) {
  const revoke = useChange(
    () => api.DELETE('/api/v1/rules/{id}', { params: { path: { id } } }).then(() => toast(t('ruleRevoked', { rule }))),
    ['rules'],
  )
  return (
    <Setting
      label={<ExactCode text={rule} />}
      hint={executable && <ExactText text={t('executable', { executable })} />}
    >
      <Button
        small
        aria-label={t('revokeNamed', { name: rule })}
        busy={revoke.isPending}
        onClick={() => revoke.mutate()}
      >
        {t('revoke')}
      </Button>
    </Setting>
  )
}

function RuleDialog({ folders, onClose }: { folders: Schemas['Workspace'][]; onClose: () => void }) {
  const [workspace, setWorkspace] = useState(folders[0]?.path ?? '')
  const [rule, setRule] = useState('')
  const save = () =>
    applyChange(api.POST('/api/v1/rules', { params: { query: { workspace } }, body: { rule: rule.trim() } }), 'rules')
  return (
    <ConfirmDialog title={t('addRule')} action={t('add')} disabled={!rule.trim()} onConfirm={save} onClose={onClose}>
      <FolderSelect
        label={t('folder')}
        folders={folders.map(({ path }) => path)}
        value={workspace}
        onChange={(event) => setWorkspace(event.target.value)}
      />
      <TextField
        autoFocus
        className="mono"
        label={t('rule')}
        value={rule}
        onChange={(event) => setRule(event.target.value)}
      />
      <RuleForms restricting />
    </ConfirmDialog>
  )
}
