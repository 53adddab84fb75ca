import { useQuery } from '@tanstack/react-query'
import { Plus, Upload } from 'lucide-react'
import { useState } from 'react'
import { Link } from 'wouter'
import type { Schemas } from '../api/types'
import { skillsQuery } from '../extensions/queries'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { hasWords } from '../ui/commands'
import { TextField } from '../ui/Field'
import { QueryCard, Section, Setting } from '../ui/Section'
import { openImport } from './ImportDialog'
import { ProblemsOf } from './Problems'
import { SkillBadges, SkillControls } from './SkillControls'
import { t } from './strings'

/** A longer list gets a filter. */
const shortList = 8

export function SkillList({ workspace }: { workspace: string }) {
  const skills = useQuery(skillsQuery(workspace))
  const [filter, setFilter] = useState('')
  const actions = (
    <div className="row">
      <Button icon={Upload} onClick={() => openImport(workspace)}>
        {t('import')}
      </Button>
      <Link className="button secondary" href={routes.skills('new', workspace)}>
        <Plus />
        {t('newSkill')}
      </Link>
    </div>
  )
  return (
    <Section title={t('skills')} hint={t('skillsHint')} action={actions}>
      {(filter || (skills.data?.length ?? 0) > shortList) && (
        <TextField
          hideLabel
          type="search"
          label={t('filter')}
          placeholder={t('filter')}
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
        />
      )}
      <QueryCard
        query={skills}
        only={({ name, description }) => hasWords(`${name} ${description}`, filter)}
        empty={t(filter ? 'noMatch' : 'noSkills')}
      >
        {(skill) => <SkillRow key={skill.name} workspace={workspace} skill={skill} />}
      </QueryCard>
      <ProblemsOf kind="skills" workspace={workspace} />
    </Section>
  )
}

function SkillRow({ workspace, skill }: { workspace: string; skill: Schemas['Skill'] }) {
  return (
    <Setting
      label={
        <>
          <Link className="extension-link" href={routes.skill(skill.name, workspace)}>
            {skill.name}
          </Link>
          <SkillBadges skill={skill} />
        </>
      }
      hint={<span className="extension-summary">{skill.description}</span>}
    >
      <SkillControls workspace={workspace} skill={skill} />
    </Setting>
  )
}
