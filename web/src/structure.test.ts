// The rules between the folders of src: who may import whom, and whose styles are whose.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { AtRule, parse, type Rule } from 'postcss'
import ts from 'typescript'
import { expect, test } from 'vitest'

/** From the bottom up. A folder imports only from the rows above it here, and from those before it in its own. */
const layers = [
  // What knows no feature: the server's API, languages, widgets, and the browser or desktop window.
  ['api', 'i18n', 'ui', 'platform'],
  // Parts that several pages use.
  ['diff', 'vault', 'device', 'providers', 'workspaces', 'composer', 'approvals', 'conversations', 'extensions'],
  ['transfer'],
  // Pages and panels.
  ['review', 'files', 'connections', 'skills', 'chat', 'search', 'palette', 'settings', 'goals', 'automations'],
  // What puts them together.
  ['app'],
].flat()

const root = import.meta.dirname
const files = readdirSync(root, { recursive: true, encoding: 'utf8' })
  .filter((path) => path.includes(sep) && /(?<!\.d|\.test)\.(tsx?|css)$/.test(path))
  .map((path) => ({ path, folder: folderOf(path), text: readFileSync(join(root, path), 'utf8') }))

function folderOf(path: string) {
  return path.split(sep)[0] ?? ''
}

test('every folder has its place in the layers', () => {
  expect([...new Set(files.map(({ folder }) => folder))].sort()).toEqual(layers.toSorted())
})

test('a folder imports only from lower layers', () => {
  const upward = files.flatMap(({ path, folder, text }) =>
    ts
      .preProcessFile(text)
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => relative(root, join(root, dirname(path), fileName)))
      .filter((target) => layers.indexOf(folderOf(target)) > layers.indexOf(folder))
      .map((target) => `${path} imports ${target}`),
  )
  const why = 'Folders that import each other cannot be read, changed or loaded apart. Move the shared part down.'
  expect(upward, why).toEqual([])
})

/** The folders that define each class. A rule defines the first class of its selector, and nested rules define none. */
const owners = new Map<string, Set<string>>()
const unscoped: string[] = []
for (const { path, folder, text } of files.filter((file) => file.path.endsWith('.css'))) {
  parse(text).walkRules((rule) => {
    if (!isOutermost(rule)) return
    for (const selector of rule.selectors) {
      const name = /^\w*\.([\w-]+)/.exec(selector)?.[1]
      if (name) owners.set(name, (owners.get(name) ?? new Set<string>()).add(folder))
      else if (folder !== 'ui') unscoped.push(`${path}: ${selector}`)
    }
  })
}

function isOutermost({ parent }: Rule | AtRule): boolean {
  return parent instanceof AtRule ? parent.name !== 'keyframes' && isOutermost(parent) : parent?.type === 'root'
}

test('a class is defined by one folder, and each rule of a feature starts with a class of its own', () => {
  const shared = [...owners].filter(([, folders]) => folders.size > 1)
  const why = 'Style sheets load with their pages, so the look would depend on which page was opened first.'
  expect([...unscoped, ...shared.map(([name, folders]) => `.${name} in ${[...folders].join(', ')}`)], why).toEqual([])
})

/** The classes that className attributes name. */
function classesIn(node: ts.Node, inClassName = false): string[] {
  if (inClassName && ts.isStringLiteral(node)) return node.text.split(' ')
  const within = inClassName || (ts.isJsxAttribute(node) && node.name.getText() === 'className')
  return node.getChildren().flatMap((child) => classesIn(child, within))
}

test('a folder uses only its own classes and those of ui', () => {
  const borrowed = files
    .filter(({ path }) => path.endsWith('.tsx'))
    .flatMap(({ path, folder, text }) =>
      classesIn(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true))
        .filter((name) => owners.has(name) && !owners.get(name)?.has(folder) && !owners.get(name)?.has('ui'))
        .map((name) => `${path} uses .${name}`),
    )
  expect(borrowed, 'Another feature’s styles may not be loaded. Use its component, or move the class to ui.').toEqual(
    [],
  )
})
