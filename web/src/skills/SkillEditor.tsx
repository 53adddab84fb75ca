import { useQuery } from '@tanstack/react-query'
import { ArrowLeft } from 'lucide-react'
import { Link } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { Path } from '../extensions/parts'
import { byName, staleTime } from '../extensions/queries'
import { routes } from '../platform/routes'
import { Disclosure } from '../ui/Disclosure'
import { Loaded, Section } from '../ui/Section'
import { FileEditor } from './FileEditor'
import { SkillBadges, SkillControls } from './SkillControls'
import { t } from './strings'

export function BackToSkills({ workspace }: { workspace: string }) {
  return (
    <Link className="button ghost small extension-back" href={routes.skills(undefined, workspace)}>
      <ArrowLeft />
      {t('allSkills')}
    </Link>
  )
}

export function SkillEditor({ workspace, name }: { workspace: string; name: string }) {
  const which = byName(workspace, name)
  const query = useQuery({
    queryKey: ['extensions', 'skill', workspace, name],
    queryFn: () => data(api.GET('/api/v1/skills/{name}', which)),
    staleTime,
  })
  const save = async (body: Schemas['Revised']) => {
    try {
      const saved = await data(api.PUT('/api/v1/skills/{name}', { ...which, body }))
      if (saved.name !== name) navigate(routes.skill(saved.name, workspace), { replace: true })
    } finally {
      await refresh('extensions', 'skill')
    }
  }
  return (
    <>
      <BackToSkills workspace={workspace} />
      <Loaded query={query}>
        {(skill) => (
          <Section title={skill.name} action={<SkillControls open workspace={workspace} skill={skill} />}>
            <div className="setting-label">
              <SkillBadges skill={skill} />
              <Path path={skill.path} />
            </div>
            <FileEditor
              id={`${skill.scope === 'home' ? '' : workspace}:${skill.path}`}
              label={t('skillFile')}
              saved={skill}
              onSave={save}
              status={() => skill.for_user && t('forceHint', { name })}
            />
            {skill.files.length > 0 && (
              <Disclosure line={t('otherFiles', { count: skill.files.length })}>
                <ul className="plain-list">
                  {skill.files.map((file) => (
                    <li key={file}>
                      <Path path={file} />
                    </li>
                  ))}
                </ul>
              </Disclosure>
            )}
          </Section>
        )}
      </Loaded>
    </>
  )
}
