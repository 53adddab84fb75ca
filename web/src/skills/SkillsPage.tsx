import './skills.css'
import { useQuery } from '@tanstack/react-query'
import { Plus, Upload } from 'lucide-react'
import { Redirect, useParams } from 'wouter'
import { navigate } from 'wouter/use-browser-location'
import { FolderChoice, FolderNotice, useFolder } from '../extensions/folder'
import { problemsQuery, runnablesQuery } from '../extensions/queries'
import { routes } from '../platform/routes'
import { useCommands } from '../ui/commands'
import { SectionedPage } from '../ui/SectionedPage'
import { Badge } from '../ui/States'
import { Agents, Commands, Instructions } from './Definitions'
import { Hooks } from './Hooks'
import { openImport } from './ImportDialog'
import { kindIcons, type Kind } from './kinds'
import { Memory } from './Memory'
import { NewSkill } from './NewSkill'
import { Problems } from './Problems'
import { SkillEditor } from './SkillEditor'
import { SkillFolders } from './SkillFolders'
import { SkillList } from './SkillList'
import { t } from './strings'

const contents = {
  skills: SkillList,
  instructions: Instructions,
  commands: Commands,
  agents: Agents,
  hooks: Hooks,
  memory: Memory,
  problems: Problems,
  roots: SkillFolders,
}
const kinds = Object.keys(contents) as Kind[]

/** Skills, and all else that is in force for a folder, at routes.skills. */
export function SkillsPage() {
  const { section = 'skills', name } = useParams<{ section?: string; name?: string }>()
  const workspace = useFolder()
  const counts: Partial<Record<Kind, number>> = {
    hooks: useQuery(runnablesQuery(workspace)).data?.filter(
      ({ kind, standing }) => kind === 'hook' && standing === 'new',
    ).length,
    problems: useQuery(problemsQuery(workspace)).data?.filter(({ minor }) => !minor).length,
  }
  const href = (kind: Kind) => routes.skills(kind === 'skills' ? undefined : kind, workspace)
  useCommands(
    [
      { label: t('newSkill'), icon: Plus, run: () => navigate(routes.skills('new', workspace)) },
      { label: t('importSkills'), icon: Upload, run: () => openImport(workspace) },
      ...kinds.slice(1).map((kind) => ({ label: t(kind), icon: kindIcons[kind], run: () => navigate(href(kind)) })),
    ],
    1,
  )
  const editing = section === 'new' || (section === 'edit' && name !== undefined)
  const current = editing ? 'skills' : kinds.find((kind) => kind === section)
  if (!current) return <Redirect replace to={href('skills')} />
  const Content = editing ? NewSkill : contents[current]
  return (
    <SectionedPage
      title={t('skills')}
      label={t('sections')}
      current={current}
      actions={
        <FolderChoice
          onChange={(chosen) =>
            navigate(routes.skills(section === 'edit' || section === 'skills' ? undefined : section, chosen))
          }
        />
      }
      sections={kinds.map((kind) => ({
        name: kind,
        label: t(kind),
        icon: kindIcons[kind],
        href: href(kind),
        badge: Boolean(counts[kind]) && <Badge tone="warning">{counts[kind]}</Badge>,
      }))}
    >
      <FolderNotice />
      {editing && name ? (
        <SkillEditor key={name} workspace={workspace} name={name} />
      ) : (
        <Content workspace={workspace} />
      )}
    </SectionedPage>
  )
}
