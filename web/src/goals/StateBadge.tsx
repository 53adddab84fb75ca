import {
  CircleAlert,
  CircleCheck,
  CirclePause,
  CirclePlay,
  CircleSlash,
  Eye,
  ShieldQuestion,
  type LucideIcon,
} from 'lucide-react'
import { useLive } from '../api/live'
import { Badge, type Tone } from '../ui/States'
import type { Goal } from './queries'
import { t } from './strings'

const looks = {
  active: [CirclePlay, 'accent'],
  waiting: [ShieldQuestion, 'warning'],
  paused: [CirclePause, 'neutral'],
  blocked: [CircleAlert, 'warning'],
  review: [Eye, 'accent'],
  completed: [CircleCheck, 'success'],
  accepted: [CircleCheck, 'success'],
  abandoned: [CircleSlash, 'neutral'],
} satisfies Record<string, [LucideIcon, Tone]>

export function describeState(
  { state, reason, accepted }: Pick<Goal, 'state' | 'accepted'> & { reason?: string },
  waiting = false,
) {
  const resting = accepted ? 'accepted' : state
  const name = waiting ? 'waiting' : reason === 'needs_review' ? 'review' : resting
  const [Icon, tone] = looks[name]
  return { Icon, tone, label: t(`state_${name}`) }
}

/** Where a goal stands now, which includes a question that waits in its conversation. */
export function useGoalState(goal: Goal) {
  const conversations = goal.group?.attempts ?? [goal.id]
  const asks = useLive(({ activities }) => conversations.some((id) => activities[id]?.status.state === 'waiting'))
  const waiting = asks && goal.state === 'active'
  return { ...describeState(goal, waiting), waiting }
}

export function StateBadge({ goal }: { goal: Goal }) {
  const { tone, label } = useGoalState(goal)
  return <Badge tone={tone}>{label}</Badge>
}
