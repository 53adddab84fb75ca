import { navigate } from 'wouter/use-browser-location'
import { api } from '../api/client'
import type { Schemas } from '../api/types'
import { useChange } from '../api/useChange'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { DialogActions } from '../ui/Dialog'
import { TextArea, TextField } from '../ui/Field'
import { Form } from '../ui/Form'
import { Section } from '../ui/Section'
import { ErrorNote } from '../ui/States'
import { useUnsavedForm } from '../ui/useUnsaved'
import { Destination } from './Destination'
import { BackToSkills } from './SkillEditor'
import { t } from './strings'

type Draft = Schemas['NewSkill']

const blank: Draft = { scope: 'home', name: '', description: '', body: '' }

export function NewSkill({ workspace }: { workspace: string }) {
  const { form: draft, set: change, discard } = useUnsavedForm('new skill', blank)
  const name = draft.name.trim().toLowerCase().replaceAll(/\s+/g, '-')
  const leave = () => {
    navigate(routes.skills(undefined, workspace))
    discard()
  }
  const create = useChange(
    () =>
      api.POST('/api/v1/skills', {
        params: { query: { workspace } },
        body: { ...draft, name, scope: workspace ? draft.scope : 'home' },
      }),
    ['extensions'],
    { inline: true },
  )
  return (
    <>
      <BackToSkills workspace={workspace} />
      <Section title={t('newSkill')}>
        <Form className="stack" onSubmit={() => create.mutate(undefined, { onSuccess: leave })}>
          <TextField
            autoFocus
            label={t('name')}
            hint={name ? t('forceHint', { name }) : t('nameHint')}
            value={draft.name}
            onChange={({ target }) => change({ name: target.value })}
          />
          <TextArea
            rows={2}
            label={t('description')}
            hint={t('descriptionHint')}
            value={draft.description}
            onChange={({ target }) => change({ description: target.value })}
          />
          <TextArea
            rows={10}
            className="mono"
            label={t('body')}
            hint={t('bodyHint')}
            value={draft.body}
            onChange={({ target }) => change({ body: target.value })}
          />
          <Destination workspace={workspace} value={draft.scope} onChange={(scope) => change({ scope })} />
          <ErrorNote error={create.error} />
          <DialogActions>
            <Button onClick={leave}>{t('cancel')}</Button>
            <Button
              type="submit"
              variant="primary"
              busy={create.isPending}
              disabled={!name || !draft.description.trim()}
            >
              {t('create')}
            </Button>
          </DialogActions>
        </Form>
      </Section>
    </>
  )
}
