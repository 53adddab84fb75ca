import { useQuery } from '@tanstack/react-query'
import { useState } from 'react'
import { api } from '../api/client'
import { workspaceReviewQuery } from '../api/resources'
import type { Schemas } from '../api/types'
import { applyChange, useChange } from '../api/useChange'
import { Button } from '../ui/Button'
import { ConfirmDialog, confirmLoss } from '../ui/Dialog'
import { ExactText } from '../ui/ExactText'
import { Segmented, SelectField } from '../ui/Field'
import { Card, Setting } from '../ui/Section'
import { Badge, Callout } from '../ui/States'
import { approvalModes } from '../workspaces/approvalModes'
import { Grants } from './Grants'
import { t } from './permissionStrings'

type Folder = Schemas['Workspace']
type Level = NonNullable<Folder['sandbox']>

const strength = { off: 0, reduced: 1, full: 2 }

const saveTrust = ({ path, approval = 'ask', sandbox }: Folder) =>
  api.PUT('/api/v1/workspaces/trust', { params: { query: { workspace: path } }, body: { approval, sandbox } })

export function TrustedFolder({ folder }: { folder: Folder }) {
  const { path, name, approval = 'ask', missing } = folder
  const change = useChange(saveTrust, ['workspaces'])
  const revoke = () =>
    applyChange(
      api.DELETE('/api/v1/workspaces/trust', { params: { query: { workspace: path } } }),
      'workspaces',
      'rules',
    )
  const confirm = () =>
    confirmLoss({ title: t('revokeTitle', { name }), text: t('revokeText'), action: t('revokeTrust') }, revoke)
  return (
    <div className="trusted-folder" role="group" aria-label={name}>
      <Card>
        <Setting
          label={
            <>
              <ExactText text={name} />
              {missing && <Badge tone="warning">{t('missing')}</Badge>}
            </>
          }
          hint={<ExactText text={path} />}
        >
          <Button onClick={confirm}>{t('revokeTrust')}</Button>
        </Setting>
        {!missing && (
          <>
            <Setting label={t('approval')} hint={approvalModes().find(({ value }) => value === approval)?.hint}>
              <Segmented
                label={t('approval')}
                value={approval}
                options={approvalModes()}
                onChange={(chosen) => change.mutate({ ...folder, approval: chosen })}
              />
            </Setting>
            <Sandbox folder={folder} />
            <Grants workspace={path} grants={folder.grants} />
          </>
        )}
      </Card>
    </div>
  )
}

/** Says what the level in force does not stop, and asks before a weaker one is chosen. */
function Sandbox({ folder }: { folder: Folder }) {
  const best = useQuery(workspaceReviewQuery(folder.path)).data?.best_sandbox
  const [weaker, setWeaker] = useState<{ chosen?: Level; level: Level }>()
  const change = useChange(saveTrust, ['workspaces'])
  const level = folder.sandbox ?? best
  const unavailable = level && best && strength[level] > strength[best]
  const choose = (chosen?: Level) => {
    const next = chosen ?? best
    if (next && strength[next] < strength[level ?? 'full']) setWeaker({ chosen, level: next })
    else change.mutate({ ...folder, sandbox: chosen })
  }
  const hint = level && (
    <span className={unavailable || level !== 'full' ? 'caution' : undefined}>
      {t(unavailable ? 'levelUnavailable' : `${level}Hint`)}
    </span>
  )
  return (
    <Setting label={t('sandbox')} hint={hint}>
      <SelectField
        hideLabel
        label={t('sandbox')}
        value={folder.sandbox ?? ''}
        onChange={(event) => choose((event.target.value || undefined) as Level | undefined)}
      >
        <option value="">{best ? t('bestIs', { level: t(best) }) : t('best')}</option>
        {(['full', 'reduced', 'off'] as const).map((value) => (
          <option key={value} value={value}>
            {t(value)}
          </option>
        ))}
      </SelectField>
      {weaker && (
        <ConfirmDialog
          danger
          title={t('weakerTitle')}
          action={t('weakerAction')}
          onConfirm={() => applyChange(saveTrust({ ...folder, sandbox: weaker.chosen }), 'workspaces')}
          onClose={() => setWeaker(undefined)}
        >
          <Callout tone="warning">{t(`${weaker.level}Hint`)}</Callout>
          <p className="muted">{t('weakerText')}</p>
        </ConfirmDialog>
      )}
    </Setting>
  )
}
