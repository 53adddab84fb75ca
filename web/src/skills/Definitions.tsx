// The extensions that the app shows and the user edits as files.
import { useQuery } from '@tanstack/react-query'
import { describeCommand, serverCommandsQuery } from '../composer/slash'
import { Path, ScopeBadge, Verbatim } from '../extensions/parts'
import { agentsQuery, instructionsQuery } from '../extensions/queries'
import { Disclosure } from '../ui/Disclosure'
import { QueryCard, Section, Setting } from '../ui/Section'
import { Badge } from '../ui/States'
import { ProblemsOf } from './Problems'
import { t } from './strings'

export function Instructions({ workspace }: { workspace: string }) {
  return (
    <Section title={t('instructions')} hint={t('instructionsHint')}>
      <QueryCard query={useQuery(instructionsQuery(workspace))} empty={t('noInstructions')}>
        {({ scope, path = '', folder, text }) => (
          <li key={scope + path} className="extension-item">
            <Disclosure
              openAtFirst={!folder}
              line={
                <span className="setting-label">
                  {path}
                  <ScopeBadge scope={scope} />
                  {folder && <span className="small muted">{t('nested', { folder })}</span>}
                </span>
              }
            >
              <Verbatim label={path} text={text.trim()} />
            </Disclosure>
          </li>
        )}
      </QueryCard>
      <ProblemsOf kind="instructions" workspace={workspace} />
    </Section>
  )
}

export function Commands({ workspace }: { workspace: string }) {
  return (
    <Section title={t('commands')} hint={t('commandsHint')}>
      <QueryCard
        query={useQuery(serverCommandsQuery(workspace))}
        only={({ kind }) => kind === 'prompt'}
        empty={t('noCommands')}
      >
        {(command) => {
          const { name, hint, description } = describeCommand(command)
          return (
            <Setting
              key={name}
              label={
                <>
                  /{name}
                  {hint && <span className="muted">{hint}</span>}
                  <ScopeBadge scope={command.scope} />
                </>
              }
              hint={
                <>
                  <span className="extension-summary">{description}</span>
                  <Path path={command.path} />
                </>
              }
            />
          )
        }}
      </QueryCard>
      <ProblemsOf kind="commands" workspace={workspace} />
    </Section>
  )
}

export function Agents({ workspace }: { workspace: string }) {
  return (
    <Section title={t('agents')} hint={t('agentsHint')}>
      <QueryCard query={useQuery(agentsQuery(workspace))} empty={t('noAgents')}>
        {({ name, scope, path, description, model, all_tools: allTools, tools, skills }) => {
          const about = `about_${name}`
          const facts = [
            allTools ? t('allTools') : tools.length > 0 ? t('someTools', { names: tools.join(', ') }) : t('noTools'),
            skills.length > 0 && t('someSkills', { names: skills.join(', ') }),
          ]
          return (
            <Setting
              key={name}
              label={
                <>
                  {name}
                  <ScopeBadge scope={scope} />
                  {model && <Badge>{model}</Badge>}
                </>
              }
              hint={
                <>
                  <span className="extension-summary">
                    {scope === 'builtin' && t.has(about) ? t(about) : description}
                  </span>
                  <p>{facts.filter(Boolean).join(' · ')}</p>
                  <Path path={path} />
                </>
              }
            />
          )
        }}
      </QueryCard>
      <ProblemsOf kind="agents" workspace={workspace} />
    </Section>
  )
}
