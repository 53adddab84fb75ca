import { useQuery } from '@tanstack/react-query'
import { CopyButton } from '../ui/Button'
import { Disclosure } from '../ui/Disclosure'
import { ExactCode, ExactText } from '../ui/ExactText'
import { Loaded } from '../ui/Section'
import { capabilitiesQuery, type ServerProps } from './queries'
import { t } from './strings'

/** The tools and prompts that a server last offered. */
export function Capabilities({ workspace, server }: ServerProps) {
  const { tool_count: tools, prompt_count: prompts, revision = '' } = server
  const facts = [
    t('tools', { count: tools }),
    prompts > 0 && t('prompts', { count: prompts }),
    t('revision', { revision }),
  ]
  const line = <span className="small muted">{facts.filter(Boolean).join(' · ')}</span>
  if (tools + prompts === 0) return line
  return (
    <Disclosure line={line}>
      <Items workspace={workspace} server={server} />
    </Disclosure>
  )
}

function Items({ workspace, server }: ServerProps) {
  return (
    <Loaded query={useQuery(capabilitiesQuery(workspace, server.name))}>
      {({ tools, prompts }) => (
        <ul className="plain-list server-offer">
          {tools.map(({ name, description, rule }) => (
            <li key={name}>
              <Item name={name} description={description} />
              <CopyButton text={rule} label={t('copyRule', { name })} />
            </li>
          ))}
          {prompts.map(({ command, argument_hint: hint = '', description }) => (
            <li key={`/${command}`}>
              <Item name={`/${command} ${hint}`} description={description} />
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  )
}

function Item({ name, description }: { name: string; description: string }) {
  return (
    <div className="grow">
      <ExactCode text={name} />
      <p className="small muted">
        <ExactText text={description} />
      </p>
    </div>
  )
}
