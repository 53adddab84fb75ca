import { ArrowDown, MessageSquare, Pencil } from 'lucide-react'
import { useEffect, useLayoutEffect, useRef } from 'react'
import { Virtualizer, type VirtualizerHandle } from 'virtua'
import { useActivity } from '../api/live'
import { openLog, readEarlier, seqOf, useLog, type Log } from '../api/logs'
import { onSent } from '../composer/send'
import { Button } from '../ui/Button'
import { useCommands } from '../ui/commands'
import { EmptyState, ErrorNote, ErrorState, Loading } from '../ui/States'
import { LiveReasoning, LiveText, Progress } from './LiveReply'
import { useOfGoal } from './GoalNotice'
import { openRewind } from './RewindDialog'
import { reasoningKey } from './rows'
import { RowView } from './RowView'
import { t } from './strings'
import { useFollow } from './useFollow'
import { useItems } from './useItems'

interface TranscriptProps {
  conversation: string
  workspace: string
  /** Opens at this event rather than at the end. */
  seq?: number
}

/** Earlier messages are read when the top is this near, in pixels. */
const readAhead = 1500

export function Transcript(props: TranscriptProps) {
  const { conversation, seq } = props
  const log = useLog(conversation, (whole) => whole)
  const idle = useActivity(conversation, ({ status }) => status.state === 'idle')
  const seeking = Boolean(seq && log.earlier && seqOf(log.events[0]) > seq && !log.error)
  useEffect(() => {
    if (seeking && !log.loading) void readEarlier(conversation, 1000)
  }, [conversation, seeking, log])
  if (!log.loaded && log.error) return <ErrorState error={log.error} onRetry={() => openLog(conversation)} />
  if (!log.loaded || seeking) return <Loading />
  if (log.events.length === 0 && idle)
    return (
      <EmptyState icon={MessageSquare} title={t('empty')}>
        {t('emptyLead')}
      </EmptyState>
    )
  return <Rows key={seq} log={log} {...props} />
}

function Rows({ log, conversation, workspace, seq }: TranscriptProps & { log: Log }) {
  const { rows, items, shift } = useItems(conversation, log)
  const scroller = useRef<HTMLDivElement>(null)
  const list = useRef<VirtualizerHandle>(null)
  const sought = seq ? rows.findIndex((row) => row.seq >= seq && row.kind !== 'reasoning') : -1
  const { following, follow } = useFollow(scroller, sought < 0)
  const start = useRef(sought)
  useLayoutEffect(() => {
    if (start.current >= 0) list.current?.scrollToIndex(start.current, { align: 'center' })
  }, [])
  useEffect(() => onSent(() => follow(true)), [follow])
  const idle = useActivity(conversation, ({ status }) => status.state === 'idle')
  const ofGoal = useOfGoal(conversation)
  const asked = rows.findLast((row) => row.kind === 'user')
  useCommands(
    [
      idle &&
        !ofGoal &&
        asked && {
          label: t('editLast'),
          icon: Pencil,
          slash: 'rewind',
          run: () => openRewind({ conversation, workspace, asked }),
        },
    ],
    1,
  )

  const readNearTop = () => {
    const box = scroller.current
    const nearTop = box && (following ? box.scrollHeight - box.clientHeight : box.scrollTop) < readAhead
    if (nearTop) void readEarlier(conversation)
  }
  useEffect(() => {
    // The list has measured its rows by then.
    const timer = log.earlier && !log.error ? setTimeout(readNearTop, 200) : undefined
    return () => clearTimeout(timer)
  })

  const toolActive = rows.slice(-30).some((row) => row.kind === 'tool' && row.started && !row.result)
  return (
    <div className="transcript">
      {log.error ? (
        <div className="transcript-row">
          <ErrorNote error={log.error} />
        </div>
      ) : null}
      <div ref={scroller} className="transcript-scroller" role="region" aria-label={t('transcript')} tabIndex={0}>
        <div className="transcript-content">
          <Virtualizer
            ref={list}
            scrollRef={scroller}
            data={items}
            shift={shift}
            itemSize={100}
            bufferSize={400}
            onScroll={readNearTop}
          >
            {(row, index) =>
              row === 'reasoning' ? (
                <LiveReasoning key={row} conversation={conversation} fold={reasoningKey(rows, 0)} />
              ) : row === 'text' ? (
                <LiveText key={row} conversation={conversation} />
              ) : (
                <RowView
                  key={row.key}
                  row={row}
                  last={index === rows.length - 1}
                  sought={index === sought}
                  conversation={conversation}
                  workspace={workspace}
                />
              )
            }
          </Virtualizer>
          <Progress conversation={conversation} toolActive={toolActive} />
        </div>
      </div>
      {!following && (
        <Button small className="to-latest" icon={ArrowDown} onClick={() => follow(true)}>
          {t('toLatest')}
        </Button>
      )}
    </div>
  )
}
