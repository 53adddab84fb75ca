import { useQuery } from '@tanstack/react-query'
import { runnablesQuery } from '../extensions/queries'
import { Runnable } from '../extensions/Runnable'
import { QueryCard, Section } from '../ui/Section'
import { ProblemsOf } from './Problems'
import { t } from './strings'

export function Hooks({ workspace }: { workspace: string }) {
  return (
    <Section title={t('hooks')} hint={t('hooksHint')}>
      <QueryCard query={useQuery(runnablesQuery(workspace))} only={({ kind }) => kind === 'hook'} empty={t('noHooks')}>
        {(hook) => <Runnable key={hook.path + hook.hash} workspace={workspace} runnable={hook} />}
      </QueryCard>
      <ProblemsOf kind="hooks" workspace={workspace} />
    </Section>
  )
}
