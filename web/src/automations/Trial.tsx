import { useState } from 'react'
import { api } from '../api/client'
import { applyChange, useChange } from '../api/useChange'
import { Button } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Checkbox, Choices, TextArea } from '../ui/Field'
import { Subsection } from '../ui/Frame'
import { Callout } from '../ui/States'
import { withVault } from '../vault/withVault'
import { byId, type Automation, type Run } from './queries'
import { t } from './strings'

export const runNow = (id: string, body: { trial?: 'ask' | 'refuse'; payload?: string } = {}) =>
  applyChange(
    withVault(() => api.POST('/api/v1/automations/{id}/runs', { ...byId(id), body })),
    'automations',
  )

export const openTrial = (automation: Automation) =>
  showDialog((close) => <TrialDialog automation={automation} onClose={close} />)

function TrialDialog({ automation: { id, trigger }, onClose }: { automation: Automation; onClose: () => void }) {
  const [trial, setTrial] = useState<'ask' | 'refuse'>('ask')
  const [payload, setPayload] = useState('')
  return (
    <ConfirmDialog
      title={t('trial')}
      action={t('startTrial')}
      onConfirm={() => runNow(id, { trial, payload })}
      onClose={onClose}
    >
      <p className="muted">{t('trialText')}</p>
      <Choices
        label={t('whenUngranted')}
        value={trial}
        options={(['ask', 'refuse'] as const).map((value) => ({
          value,
          label: t(`trial_${value}`),
          hint: t(`trial_${value}Hint`),
        }))}
        onChange={setTrial}
      />
      {(trigger.kind === 'webhook' || trigger.kind === 'files') && (
        <TextArea
          className="mono"
          label={t('payload')}
          hint={t('payloadHint')}
          value={payload}
          onChange={(event) => setPayload(event.target.value)}
        />
      )}
    </ConfirmDialog>
  )
}

/** What a trial needed and the automation still lacks. */
export function SuggestedRules({ automation, run }: { automation: Automation; run: Run }) {
  const [declined, setDeclined] = useState<string[]>([])
  const lacking = run.proposed?.filter((grant) => !automation.grants?.includes(grant)) ?? []
  const grants = lacking.filter((grant) => !declined.includes(grant))
  const accept = useChange(
    () => api.POST('/api/v1/automation-runs/{id}/grants', { ...byId(run.id), body: { grants } }),
    ['automations'],
  )
  if (lacking.length === 0 && !run.ungrantable) return null
  return (
    <Subsection title={t('proposal')}>
      {lacking.length > 0 && (
        <div className="settings-card proposal stack">
          <p className="muted">{t('proposalText')}</p>
          {lacking.map((grant) => (
            <Checkbox
              key={grant}
              label={<ExactCode text={grant} />}
              checked={grants.includes(grant)}
              onChange={(event) =>
                setDeclined(event.target.checked ? declined.filter((other) => other !== grant) : [...declined, grant])
              }
            />
          ))}
          <Button
            variant="primary"
            disabled={grants.length === 0}
            busy={accept.isPending}
            onClick={() => accept.mutate()}
          >
            {t('grantChosen', { count: grants.length })}
          </Button>
        </div>
      )}
      {run.ungrantable && (
        <Callout tone="warning">
          <p>{t('ungrantable')}</p>
          <pre className="prose">
            <ExactText text={run.ungrantable.join('\n')} />
          </pre>
        </Callout>
      )}
    </Subsection>
  )
}
