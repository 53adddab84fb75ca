import { useQuery } from '@tanstack/react-query'
import { Redo2, Undo2 } from 'lucide-react'
import { Link } from 'wouter'
import { all, api } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { useChange } from '../api/useChange'
import { FileDiff } from '../diff/FileDiff'
import { Path } from '../extensions/parts'
import { memoryQuery, staleTime } from '../extensions/queries'
import { formatAgo, formatBytes, formatDateTime } from '../i18n/format'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { Disclosure } from '../ui/Disclosure'
import { Loaded, QueryCard, Section } from '../ui/Section'
import { Badge } from '../ui/States'
import { FileEditor } from './FileEditor'
import { ProblemsOf } from './Problems'
import { t } from './strings'

const save = (body: Schemas['Revised']) => api.PUT('/api/v1/memory', { body }).finally(() => refresh('memory'))

export function Memory({ workspace }: { workspace: string }) {
  const memory = useQuery(memoryQuery)
  return (
    <>
      <Section title={t('memory')} hint={t('memoryHint')}>
        <Loaded query={memory}>
          {(saved) => (
            <FileEditor
              id="memory"
              label={t('memoryText')}
              placeholder={t('memoryPlaceholder')}
              saved={saved}
              onSave={save}
              status={(text) => (
                <>
                  {t('memorySize', { size: formatBytes(new Blob([text]).size), limit: formatBytes(saved.limit) })} ·{' '}
                  <Path path={saved.path} />
                </>
              )}
            />
          )}
        </Loaded>
        <ProblemsOf kind="memory" workspace={workspace} />
      </Section>
      <History />
    </>
  )
}

function History() {
  const edits = useQuery({
    queryKey: ['memory', 'changes'],
    queryFn: () => all((query) => api.GET('/api/v1/memory/changes', { params: { query } })),
    staleTime,
  })
  const undo = useChange(() => api.POST('/api/v1/memory/undo'), ['memory'])
  const redo = useChange(() => api.POST('/api/v1/memory/redo'), ['memory'])
  const actions = (
    <div className="row">
      <Button
        icon={Undo2}
        busy={undo.isPending}
        disabled={!edits.data?.some(({ undone }) => !undone)}
        onClick={() => undo.mutate()}
      >
        {t('undo')}
      </Button>
      <Button icon={Redo2} busy={redo.isPending} disabled={!edits.data?.[0]?.undone} onClick={() => redo.mutate()}>
        {t('redo')}
      </Button>
    </div>
  )
  return (
    <Section title={t('memoryChanges')} action={actions}>
      <QueryCard query={edits} empty={t('noMemoryChanges')}>
        {({ id, conversation, time, diff, undone }, index) => (
          <li key={id} className="extension-item">
            <Disclosure
              openAtFirst={index === 0}
              line={
                <>
                  <span className="grow setting-label">
                    {t(conversation ? 'byModel' : 'byYou')}
                    {undone && <Badge>{t('undone')}</Badge>}
                  </span>
                  <time className="small muted" dateTime={time} title={formatDateTime(time)}>
                    {formatAgo(time)}
                  </time>
                </>
              }
            >
              <FileDiff file={{ op: 'modify', path: 'memory.md', diff }} />
              {conversation && <Link href={routes.conversation(conversation)}>{t('openConversation')}</Link>}
            </Disclosure>
          </li>
        )}
      </QueryCard>
    </Section>
  )
}
