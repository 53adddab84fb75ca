import { useMutation, useQuery } from '@tanstack/react-query'
import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { queryClient } from '../api/queries'
import { goalQuery, workspacesQuery } from '../api/resources'
import type { Approval } from '../api/types'
import { useNextConversation } from '../conversations/nextConversation'
import { routes } from '../platform/routes'
import { Checkbox, TextArea, TextField } from '../ui/Field'
import { FormPage } from '../ui/FormPage'
import { Section } from '../ui/Section'
import { useUnsavedForm } from '../ui/useUnsaved'
import { withVault } from '../vault/withVault'
import { AttemptFields, describeAttempts, type Attempts } from './AttemptFields'
import { parseBudget, typeBudget, type TypedBudget } from './budget'
import {
  ApprovalField,
  BudgetFields,
  ChecksField,
  FolderField,
  LinesField,
  MayChangeField,
  ModelFields,
  type ModelChoice,
} from './Fields'
import { lines } from './lines'
import { suggestionsQuery } from './queries'
import { t } from './strings'

/** What the user has typed or chosen. The rest follows the folder's suggestions. */
interface Form {
  objective: string
  checks: string
  mayChange?: string
  model: ModelChoice
  workspace?: string
  approval?: Approval
  budget?: TypedBudget
  attempts?: Attempts
  worktree?: boolean
  noReviewer?: boolean
  uncommitted?: boolean
  setup?: string
  copy?: string
}

export function NewGoal() {
  const { form, set, discard } = useUnsavedForm<Form>('new goal', { objective: '', checks: '', model: {} })
  const latest = useNextConversation((next) => next.workspace)
  const trusted = useQuery(workspacesQuery).data?.find(({ missing }) => !missing)
  const workspace = form.workspace ?? (latest || trusted?.path) ?? ''
  const suggested = useQuery(suggestionsQuery(workspace)).data
  const {
    budget = typeBudget(suggested?.default_budget),
    setup = suggested?.recipe.setup ?? '',
    copy = suggested?.recipe.copy?.join('\n') ?? '',
  } = form
  const inRepository = suggested?.worktree !== false
  const attempts = (inRepository && form.attempts) || { count: 1 }
  const several = attempts.count > 1
  const worktree = (several || Boolean(form.worktree)) && inRepository

  const start = useMutation({
    meta: { inline: true },
    mutationFn: () => {
      const body = {
        workspace,
        objective: form.objective,
        checks: lines(form.checks),
        may_change: lines(form.mayChange ?? ''),
        budget: parseBudget(budget),
        settings: { ...form.model, approval: form.approval },
        no_reviewer: form.noReviewer,
        ...describeAttempts(attempts, form.model),
        worktree,
        uncommitted: worktree && form.uncommitted,
        recipe: worktree && suggested ? { setup, copy: lines(copy) } : undefined,
      }
      return withVault(() => data(api.POST('/api/v1/goals', { body })))
    },
    onSuccess: discard,
  })
  const submit = () =>
    start.mutate(undefined, {
      onSuccess: (goal) => {
        queryClient.setQueryData(goalQuery(goal.id).queryKey, goal, { updatedAt: 0 })
        navigate(routes.goal(goal.id), { replace: true })
      },
    })

  return (
    <FormPage
      title={t('newGoal')}
      back={routes.goals()}
      action={t('start')}
      saving={start}
      onCancel={discard}
      onSubmit={submit}
    >
      <Section title={t('what')}>
        <TextArea
          autoFocus
          required
          label={t('objective')}
          placeholder={t('objectiveExample')}
          value={form.objective}
          onChange={(event) => set({ objective: event.target.value })}
        />
        <FolderField
          required
          value={workspace}
          onChange={(chosen) => set({ workspace: chosen, approval: undefined, setup: undefined, copy: undefined })}
        />
        <ChecksField workspace={workspace} value={form.checks} onChange={(checks) => set({ checks })} />
        <MayChangeField value={form.mayChange} onChange={(mayChange) => set({ mayChange })} />
      </Section>
      <Section title={t('how')}>
        <BudgetFields
          legend={t('budget')}
          hint={t('budgetHint')}
          fallback={suggested?.default_budget}
          units={['tokens', 'cost', 'seconds']}
          value={budget}
          onChange={(typed) => set({ budget: typed })}
        />
        {!(several && attempts.models) && <ModelFields value={form.model} onChange={(model) => set({ model })} />}
        <ApprovalField workspace={workspace} value={form.approval} onChange={(approval) => set({ approval })} />
        <Checkbox
          label={t('useReviewer')}
          hint={t('useReviewerHint')}
          checked={!form.noReviewer}
          onChange={(event) => set({ noReviewer: !event.target.checked })}
        />
        {inRepository && (
          <AttemptFields usual={form.model} value={attempts} onChange={(chosen) => set({ attempts: chosen })} />
        )}
        <Checkbox
          label={t('inWorktree')}
          hint={t(inRepository ? 'inWorktreeHint' : 'noWorktreeHint')}
          disabled={several || !inRepository}
          checked={worktree}
          onChange={(event) => set({ worktree: event.target.checked })}
        />
        {worktree && (
          <>
            <Checkbox
              label={t('uncommitted')}
              checked={Boolean(form.uncommitted)}
              onChange={(event) => set({ uncommitted: event.target.checked })}
            />
            <TextField
              className="mono"
              label={t('setup')}
              hint={t('setupHint')}
              value={setup}
              onChange={(event) => set({ setup: event.target.value })}
            />
            <LinesField
              label={t('copy')}
              hint={t('copyHint')}
              value={copy}
              onChange={(typed) => set({ copy: typed })}
            />
          </>
        )}
      </Section>
    </FormPage>
  )
}
