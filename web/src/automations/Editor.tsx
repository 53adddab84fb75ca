import { useMutation, useQuery } from '@tanstack/react-query'
import { useSearchParams } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { queryClient } from '../api/queries'
import { useNextConversation } from '../conversations/nextConversation'
import {
  ApprovalField,
  BudgetFields,
  ChecksField,
  FolderField,
  LinesField,
  MayChangeField,
  ModelFields,
} from '../goals/Fields'
import { lines } from '../goals/lines'
import { say } from '../i18n/messages'
import { routes } from '../platform/routes'
import { RuleForms } from '../settings/RuleForms'
import { DetailPage } from '../ui/DetailPage'
import { Checkbox, TextArea, TextField } from '../ui/Field'
import { FormPage } from '../ui/FormPage'
import { Section } from '../ui/Section'
import { useUnsavedForm } from '../ui/useUnsaved'
import { withVault } from '../vault/withVault'
import { t } from './editorStrings'
import { blankDraft, toDraft, toForm, type Form } from './form'
import { automationQuery, byId, templatesQuery, type Automation } from './queries'
import { showSecret } from './Secret'
import { openTrial } from './Trial'
import { TriggerFields } from './TriggerFields'
import { browserZone } from './triggers'

const list = () => ({ title: t('automations'), href: routes.automations() })

export function NewAutomation() {
  const wanted = useSearchParams()[0].get('template')
  const latest = useNextConversation((next) => next.workspace)
  return (
    <DetailPage query={useQuery(templatesQuery)} list={list()}>
      {(templates) => {
        const template = templates.find(({ id }) => id === wanted)
        const draft = template
          ? { ...template, name: say(template.name_msg), instruction: say(template.instruction_msg) }
          : blankDraft()
        return (
          <Editor
            key={wanted}
            template={template?.id}
            initial={toForm({ ...draft, workspace: latest }, browserZone())}
            needsFolder={template?.needs_workspace}
          />
        )
      }}
    </DetailPage>
  )
}

export function EditAutomation({ id }: { id: string }) {
  return (
    <DetailPage query={useQuery(automationQuery(id))} list={list()}>
      {(saved) => <Editor saved={saved} initial={toForm(saved, saved.trigger.schedule ? '' : browserZone())} />}
    </DetailPage>
  )
}

interface EditorProps {
  /** It follows the server, while the form keeps what is typed. */
  initial: Form
  saved?: Automation
  template?: string
  needsFolder?: boolean
}

function Editor({ initial, saved, template = 'nothing', needsFolder }: EditorProps) {
  // Only what the user has touched is held here, so saving keeps a grant that was given in the inbox meanwhile.
  const { form, set, discard } = useUnsavedForm(`automation ${saved?.id ?? `from ${template}`}`, initial)
  const save = useMutation({
    meta: { inline: true },
    mutationFn: async (paused: boolean) => {
      const body = toDraft(form)
      const { secret, ...automation } = await withVault(() =>
        data(
          saved
            ? api.PUT('/api/v1/automations/{id}', { ...byId(saved.id), body })
            : api.POST('/api/v1/automations', { params: { query: { paused } }, body }),
        ),
      )
      queryClient.setQueryData(automationQuery(automation.id).queryKey, automation, { updatedAt: 0 })
      navigate(routes.automation(automation.id), { replace: true })
      discard()
      const goOn = () => paused && openTrial(automation)
      if (secret) showSecret(automation, secret, goOn)
      else goOn()
    },
  })
  return (
    <FormPage
      title={saved ? t('editNamed', { name: saved.name }) : t('newAutomation')}
      back={saved ? routes.automation(saved.id) : routes.automations()}
      action={t(saved ? 'save' : 'create')}
      otherAction={saved || form.reminder ? undefined : t('tryFirst')}
      saving={save}
      onCancel={discard}
      onSubmit={save.mutate}
    >
      <Section title={t('what')}>
        <TextField
          autoFocus
          required
          maxLength={80}
          label={t('name')}
          value={form.name}
          onChange={(event) => set({ name: event.target.value })}
        />
        <TextArea
          required
          label={t(form.reminder ? 'reminderText' : 'instruction')}
          placeholder={t('instructionExample')}
          value={form.instruction}
          onChange={(event) => set({ instruction: event.target.value })}
        />
        <Checkbox
          label={t('reminder')}
          hint={t('reminderHint')}
          checked={form.reminder}
          onChange={(event) => set({ reminder: event.target.checked })}
        />
        {!form.reminder && <WorkFields form={form} set={set} needsFolder={needsFolder} />}
      </Section>
      <Section title={t('when')}>
        <TriggerFields form={form} set={set} />
      </Section>
      {!form.reminder && <Limits form={form} set={set} />}
    </FormPage>
  )
}

interface FieldsProps {
  form: Form
  set: (change: Partial<Form>) => void
}

function WorkFields({ form, set, needsFolder }: FieldsProps & { needsFolder?: boolean }) {
  return (
    <>
      <FolderField
        required={needsFolder || form.asGoal || form.kind === 'files'}
        value={form.workspace}
        onChange={(workspace) => set({ workspace })}
      />
      <ModelFields value={form.model} onChange={(model) => set({ model: { effort: form.model.effort, ...model } })} />
      <Checkbox
        label={t('asGoal')}
        hint={t('asGoalHint')}
        checked={form.asGoal}
        onChange={(event) => set({ asGoal: event.target.checked })}
      />
      {form.asGoal && (
        <>
          <ChecksField workspace={form.workspace} value={form.checks} onChange={(checks) => set({ checks })} />
          <MayChangeField value={form.mayChange} onChange={(mayChange) => set({ mayChange })} />
          <Checkbox
            label={t('worktree')}
            hint={t('worktreeHint')}
            checked={form.worktree}
            onChange={(event) => set({ worktree: event.target.checked })}
          />
        </>
      )}
    </>
  )
}

function Limits({ form, set }: FieldsProps) {
  return (
    <>
      <Section title={t('budgets')} hint={t('budgetsHint')}>
        <BudgetFields
          legend={t('perRun')}
          hint={t('perRunHint')}
          blank=""
          units={['tokens', 'cost', 'seconds']}
          value={form.perRun}
          onChange={(perRun) => set({ perRun })}
        />
        <BudgetFields
          legend={t('perDay')}
          hint={t('perDayHint')}
          blank=""
          units={['tokens', 'cost']}
          value={form.perDay}
          onChange={(perDay) => set({ perDay })}
        />
      </Section>
      <Section title={t('permissions')} hint={t('permissionsHint')}>
        {form.workspace && (
          <ApprovalField workspace={form.workspace} value={form.approval} onChange={(approval) => set({ approval })} />
        )}
        <LinesField
          label={t('grants')}
          hint={t(lines(form.grants).length > 0 ? 'grantsHint' : 'noGrantsHint')}
          value={form.grants}
          onChange={(grants) => set({ grants })}
        />
        <RuleForms />
        <Checkbox
          label={t('notifyFinished')}
          hint={t('notifyFinishedHint')}
          checked={form.notifyFinished}
          onChange={(event) => set({ notifyFinished: event.target.checked })}
        />
      </Section>
    </>
  )
}
