import { useQuery } from '@tanstack/react-query'
import { Link } from 'wouter'
import { conversationQuery, goalQuery } from '../api/resources'
import { routes } from '../platform/routes'
import { Callout } from '../ui/States'
import { t } from './strings'

/** Whether a conversation is a goal's transcript, which only the goal can continue or take back. */
export const useOfGoal = (conversation: string) =>
  useQuery({ ...conversationQuery(conversation), select: ({ goal }) => Boolean(goal) }).data ?? false

/** What a goal leaves possible in its transcript. A worktree that has been removed is no folder to show. */
export function useGoalOf({ id, goal: ofGoal }: { id: string; goal?: boolean }) {
  const goal = useQuery({ ...goalQuery(id), enabled: Boolean(ofGoal) }).data
  return {
    hasFolder: !ofGoal || (goal !== undefined && !goal.worktree?.fate),
    takesMessages: !ofGoal || goal?.state === 'active',
  }
}

/** Stands in for the composer while a goal is at rest. */
export function GoalNotice({ id }: { id: string }) {
  const action = (
    <Link className="button secondary small" href={routes.goal(id)}>
      {t('openGoal')}
    </Link>
  )
  return <Callout action={action}>{t('ofGoal')}</Callout>
}
