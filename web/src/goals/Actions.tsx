import { Check, CircleSlash, Coins, MessageSquare, MessageSquarePlus, Pause, Play, Trash2 } from 'lucide-react'
import { navigate } from 'wouter/use-browser-location'
import { api } from '../api/client'
import { applyChange } from '../api/useChange'
import { routes } from '../platform/routes'
import { confirmLoss } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { PageActions } from '../ui/PageActions'
import { inGoal, type GoalDetail } from './queries'
import { resume, ResumeDialog, TopUpDialog } from './Resume'
import { t } from './strings'

export function GoalActions({ goal }: { goal: GoalDetail }) {
  const { id, state } = goal
  const can = (action: GoalDetail['actions'][number]) => goal.actions.includes(action)
  const post = (action: 'pause' | 'accept' | 'abandon') =>
    applyChange(api.POST(`/api/v1/goals/{id}/${action}`, inGoal(id)), 'goals')
  const remove = async () => {
    await api.DELETE('/api/v1/goals/{id}', inGoal(id))
    navigate(routes.goals(), { replace: true })
  }
  const amend = () => showDialog((close) => <ResumeDialog goal={goal} onClose={close} />)
  const resumable = state !== 'active' && state !== 'completed' && can('top_up')
  const ready = state === 'paused' && can('resume')
  return (
    <PageActions
      actions={[
        !goal.group && {
          label: t('transcript'),
          icon: MessageSquare,
          button: 'ghost',
          run: () => navigate(routes.conversation(id)),
        },
        can('pause') && { label: t('pause'), icon: Pause, button: 'secondary', run: () => post('pause') },
        resumable && {
          label: t(can('resume') ? 'resume' : 'topUpAndResume'),
          icon: Play,
          button: can('accept') ? 'secondary' : 'primary',
          run: ready ? () => resume(id) : amend,
        },
        can('accept') && { label: t('accept'), icon: Check, button: 'primary', run: () => post('accept') },
        ready && { label: t('resumeWith'), icon: MessageSquarePlus, run: amend },
        can('top_up') && {
          label: t('topUp'),
          icon: Coins,
          run: () => showDialog((close) => <TopUpDialog goal={goal} onClose={close} />),
        },
        can('abandon') && {
          label: t('abandon'),
          icon: CircleSlash,
          run: () =>
            confirmLoss({ title: t('abandonTitle'), text: t('abandonText'), action: t('abandon') }, () =>
              post('abandon'),
            ),
        },
        can('delete') && {
          label: t('delete'),
          icon: Trash2,
          danger: true,
          run: () => confirmLoss({ title: t('deleteTitle'), text: t('deleteText'), action: t('delete') }, remove),
        },
      ]}
    />
  )
}
