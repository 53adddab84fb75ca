import { useQuery } from '@tanstack/react-query'
import { Section } from '../settings/Section'
import { Listed } from './parts'
import { ProblemsOf } from './Problems'
import { runnablesQuery } from './queries'
import { Runnable } from './Runnable'
import { t } from './strings'

export function Hooks({ workspace }: { workspace: string }) {
  return (
    <Section title={t('hooks')} hint={t('hooksHint')}>
      <Listed query={useQuery(runnablesQuery(workspace))} only={({ kind }) => kind === 'hook'} empty={t('noHooks')}>
        {(hook) => <Runnable key={hook.path + hook.hash} workspace={workspace} runnable={hook} />}
      </Listed>
      <ProblemsOf kind="hooks" workspace={workspace} />
    </Section>
  )
}
