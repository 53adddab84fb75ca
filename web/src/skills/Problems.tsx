import { useQuery } from '@tanstack/react-query'
import { Info, TriangleAlert } from 'lucide-react'
import type { Schemas } from '../api/types'
import { problemsQuery } from '../extensions/queries'
import { sentence } from '../i18n/messages'
import { ExactCode } from '../ui/ExactText'
import { Card, QueryCard, Section } from '../ui/Section'
import { t } from './strings'

type Unused = Schemas['ExtensionProblem']

export function Problem({ problem: { path, reason_msg, minor } }: { problem: Unused }) {
  return (
    <li className="finding" data-tone={minor ? 'neutral' : 'warning'}>
      {minor ? <Info /> : <TriangleAlert />}
      <div className="grow">
        <ExactCode text={path} />
        <p className="small muted">{sentence(reason_msg)}</p>
      </div>
    </li>
  )
}

const row = (problem: Unused, index: number) => <Problem key={index} problem={problem} />

export function Problems({ workspace }: { workspace: string }) {
  const problems = useQuery(problemsQuery(workspace))
  const minor = problems.data?.filter((problem) => problem.minor) ?? []
  return (
    <>
      <Section title={t('problems')} hint={t('problemsHint')}>
        <QueryCard query={problems} only={(problem) => !problem.minor} empty={t('noProblems')}>
          {row}
        </QueryCard>
      </Section>
      {minor.length > 0 && (
        <Section title={t('passedOver')} hint={t('passedOverHint')}>
          <Card>{minor.map(row)}</Card>
        </Section>
      )}
    </>
  )
}

/** The broken files of one kind, beneath the list from which they are missing. */
export function ProblemsOf({ kind, workspace }: { kind: Unused['kind']; workspace: string }) {
  const broken = useQuery(problemsQuery(workspace)).data?.filter((problem) => problem.kind === kind && !problem.minor)
  if (!broken?.length) return null
  return (
    <div>
      <h3 className="settings-subheading">{t('notLoaded')}</h3>
      <Card>{broken.map(row)}</Card>
    </div>
  )
}
