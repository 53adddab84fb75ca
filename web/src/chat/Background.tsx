import { useMutation, useQuery } from '@tanstack/react-query'
import { ExternalLink, Square, SquareTerminal } from 'lucide-react'
import { api, data, inConversation } from '../api/client'
import { useStatus } from '../api/live'
import type { Schemas } from '../api/types'
import { say } from '../i18n/messages'
import { Button, IconButton, Spinner } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { TextField } from '../ui/Field'
import { Form } from '../ui/Form'
import { Badge, ErrorNote } from '../ui/States'
import { useUnsaved } from '../ui/useUnsaved'
import { safeAddress } from './blocks'
import { Fold } from './Fold'
import { Output, plainOutput } from './Output'
import { t } from './strings'

/** A conversation's background commands: their output, a way to stop them, and links to their ports. */
export function Background({ conversation }: { conversation: string }) {
  const { background = [], forwards = [] } = useStatus(conversation)
  if (background.length === 0) return null
  const running = background.filter((command) => command.running).length
  const line = (
    <>
      <SquareTerminal />
      {t('background', { count: background.length })}
      {running > 0 && <Badge tone="accent">{t('runningCount', { count: running })}</Badge>}
    </>
  )
  return (
    <section className="dock-panel background" aria-label={t('background', { count: background.length })}>
      <Fold id={`${conversation}.background`} line={line}>
        {background.map((command) => (
          <Command key={command.id} conversation={conversation} command={command} alone={background.length === 1} />
        ))}
        {running > 0 && <ForwardForm conversation={conversation} />}
      </Fold>
      {forwards.length > 0 && (
        <div className="forwards">
          {forwards.map(({ port, url }) => (
            <a
              key={port}
              className="button secondary small"
              href={safeAddress(url)}
              target="_blank"
              rel="noopener noreferrer"
            >
              <ExternalLink />
              {t('openPort', { port })}
            </a>
          ))}
        </div>
      )}
    </section>
  )
}

interface CommandProps {
  conversation: string
  command: Schemas['Background']
}

function Command({ conversation, command, alone }: CommandProps & { alone: boolean }) {
  const stop = useMutation({
    mutationFn: () =>
      api.POST('/api/v1/conversations/{id}/background/{command}/stop', {
        params: { path: { id: conversation, command: command.id } },
      }),
  })
  const line = (
    <>
      {command.running ? <Spinner /> : <SquareTerminal />}
      <span className="truncate mono">
        <ExactText text={command.command} />
      </span>
      <span className="tool-outcome">{say(command.summary_msg)}</span>
    </>
  )
  return (
    <div className="background-command">
      <Fold id={`${conversation}.background.${command.started}`} line={line} openByDefault={alone}>
        <CommandOutput conversation={conversation} command={command} />
      </Fold>
      {command.running && (
        <IconButton
          small
          icon={Square}
          label={t('stopCommand', { command: command.command })}
          busy={stop.isPending}
          onClick={() => stop.mutate()}
        />
      )}
    </div>
  )
}

function useForward(conversation: string) {
  return useMutation({
    mutationFn: (port: number) =>
      api.POST('/api/v1/conversations/{id}/forwards', { ...inConversation(conversation), body: { port } }),
  })
}

/** The loopback ports that a server has said it listens on. */
const portsIn = (text: string) =>
  [
    ...new Set(
      Array.from(
        plainOutput(text).matchAll(/(?:localhost:|127\.0\.0\.1:|0\.0\.0\.0:|\[::1?\]:|\bport )(\d{2,5})\b/gi),
        (match) => Number(match[1]),
      ),
    ),
  ].slice(0, 4)

function CommandOutput({ conversation, command }: CommandProps) {
  const { forwards = [] } = useStatus(conversation)
  const forward = useForward(conversation)
  const { data: output, error } = useQuery({
    queryKey: ['background', conversation, command.started, command.running],
    queryFn: () =>
      data(
        api.GET('/api/v1/conversations/{id}/background/{command}/output', {
          params: { path: { id: conversation, command: command.id } },
        }),
      ),
    refetchInterval: command.running && 1000,
    placeholderData: (before) => before,
  })
  const offered = command.running
    ? portsIn(output?.text ?? '').filter((port) => !forwards.some((open) => open.port === port))
    : []
  return (
    <>
      <Output live text={output?.text ?? ''} />
      <ErrorNote error={error} />
      {offered.length > 0 && (
        <div className="forwards">
          {offered.map((port) => (
            <Button key={port} small onClick={() => forward.mutate(port)}>
              {t('forwardNamed', { port })}
            </Button>
          ))}
        </div>
      )}
    </>
  )
}

function ForwardForm({ conversation }: { conversation: string }) {
  const [port = '', setPort] = useUnsaved<string>(`port ${conversation}`)
  const forward = useForward(conversation)
  return (
    <Form className="forward-form row" onSubmit={() => forward.mutate(Number(port), { onSuccess: () => setPort('') })}>
      <span className="grow muted small">{t('forwardHint')}</span>
      <TextField
        label={t('port')}
        hideLabel
        placeholder={t('port')}
        type="number"
        min={1}
        max={65535}
        required
        value={port}
        onChange={(event) => setPort(event.target.value)}
      />
      <Button type="submit" small busy={forward.isPending}>
        {t('forward')}
      </Button>
    </Form>
  )
}
