import { useState } from 'react'
import { api } from '../api/client'
import type { Schemas } from '../api/types'
import { applyChange } from '../api/useChange'
import { ConfirmDialog } from '../ui/Dialog'
import { TextArea } from '../ui/Field'
import { withVault } from '../vault/withVault'
import { describeAmounts, parseBudget, typeBudget, units, type TypedBudget } from './budget'
import { ApprovalField, BudgetFields, ModelFields, type ValueProps } from './Fields'
import { inGoal, type GoalDetail } from './queries'
import { t } from './strings'

export const resume = (id: string, body: Schemas['GoalResumption'] = {}) =>
  applyChange(
    withVault(() => api.POST('/api/v1/goals/{id}/resume', { ...inGoal(id), body })),
    'goals',
  )

interface DialogProps {
  goal: GoalDetail
  onClose: () => void
}

/** As much again, of each budget that has stopped the goal or would. */
const suggestedTopUp = ({ budget, spent, reason }: GoalDetail) => {
  const stoppedBy = reason?.replace('budget_', '').replace('time', 'seconds')
  const usedUp = units.filter((unit) => unit === stoppedBy || spent[unit] >= (budget[unit] ?? Infinity))
  return typeBudget(Object.fromEntries(usedUp.map((unit) => [unit, budget[unit]])))
}

function MoreFields({ goal, ...bound }: ValueProps<TypedBudget> & { goal: GoalDetail }) {
  return (
    <BudgetFields
      legend={t('more')}
      hint={t('moreHint', { budget: describeAmounts(goal.budget) })}
      blank={t('nothingMore')}
      units={units.filter((unit) => goal.budget[unit])}
      {...bound}
    />
  )
}

export function TopUpDialog({ goal, onClose }: DialogProps) {
  const [more, setMore] = useState(() => suggestedTopUp(goal))
  const body = parseBudget(more)
  const topUp = () => applyChange(api.POST('/api/v1/goals/{id}/top-up', { ...inGoal(goal.id), body }), 'goals')
  return (
    <ConfirmDialog
      title={t('topUp')}
      action={t('topUp')}
      disabled={!Object.values(body).some(Boolean)}
      onConfirm={topUp}
      onClose={onClose}
    >
      <MoreFields goal={goal} value={more} onChange={setMore} />
    </ConfirmDialog>
  )
}

/** Whatever has stopped a goal can be fixed here: its budget, what it knows, its model or what it may do. */
export function ResumeDialog({ goal, onClose }: DialogProps) {
  const [more, setMore] = useState(() => suggestedTopUp(goal))
  const [message, setMessage] = useState('')
  const [changed, setChanged] = useState<Schemas['ConversationSettings']>()
  const settings = changed ?? goal.settings
  return (
    <ConfirmDialog
      title={t('resumeTitle')}
      action={t('resume')}
      onConfirm={() => resume(goal.id, { more: parseBudget(more), message, settings: changed })}
      onClose={onClose}
    >
      <TextArea
        label={t('message')}
        hint={t('messageHint')}
        value={message}
        onChange={(event) => setMessage(event.target.value)}
      />
      <MoreFields goal={goal} value={more} onChange={setMore} />
      {!goal.group && (
        <ModelFields
          value={settings}
          onChange={(model) => setChanged({ mode: settings.mode, approval: settings.approval, ...model })}
        />
      )}
      <ApprovalField
        workspace={goal.workspace}
        value={settings.approval}
        onChange={(approval) => setChanged({ ...settings, approval })}
      />
    </ConfirmDialog>
  )
}
