import type { Page } from '@playwright/test'
import { routes } from '../../src/platform/routes'
import { expect, expectAccessible, test } from '../harness'
import { listen } from '../harness/listener'
import { numbered } from '../harness/scenes'
import { button } from '../harness/screen'

const key = 'plain0dummy0value0123'
test.use({ variables: { AMBIT_API_KEY: key } })

const open = (page: Page, name: string) => page.getByRole('treeitem', { name }).click()

/** A PDF with a page for each text. The reader rebuilds the index that it lacks. */
function pdf(texts: string[]) {
  const font = '<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>'
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${texts.length}/Kids[${texts.map((_, index) => `${3 + 2 * index} 0 R`).join(' ')}]>>`,
    ...texts.flatMap((text, index) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources${font}/Contents ${4 + 2 * index} 0 R>>`,
      `<<>>\nstream\nBT /F 20 Tf 40 700 Td (${text}) Tj ET\nendstream`,
    ]),
  ]
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('')
  return `%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`
}

test('a CSV file shows as a table and a PDF as pages, both masked', async ({ page, ambit, repo }) => {
  repo.write({
    'sales.csv': `\ufeffname;note\r\n커피;"two\r\nlines"\r\nkey;${key}\r\n${numbered(300, (n) => `item ${n};1,5`)}`,
    'report.pdf': pdf(
      Array.from({ length: 40 }, (_, index) => (index === 1 ? `The key is ${key}` : `Part ${index + 1} of the report`)),
    ),
  })
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  const panel = page.getByRole('complementary', { name: 'Files and changes' })
  await open(page, 'sales.csv')
  await expect(panel.locator('th')).toHaveText(['name', 'note'])
  await expect(panel.locator('tbody tr').first().locator('td')).toHaveText(['커피', 'two lines'])
  await expect(panel).not.toContainText(key)
  await button(page, 'Next rows').click()
  await expect(panel.getByRole('status')).toHaveText('Rows 201–302 of 302')
  await expectAccessible(page)
  await page.getByRole('radio', { name: 'Source' }).click()
  await expect(page.getByRole('option').first()).toContainText('name;note')
  await button(page, 'Back').click()

  const pages = new Set<string | null>()
  page.on('request', (request) => pages.add(new URL(request.url()).searchParams.get('page')))
  await open(page, 'report.pdf')
  // The first PDF of a data folder waits for its engine to be compiled.
  await expect(page.getByRole('img', { name: 'Page 1 of 40' })).toHaveJSProperty('naturalHeight', 1500, {
    timeout: 90_000,
  })
  const second = page.getByRole('region', { name: 'Page 2 of 40' })
  await expect(second).toContainText(/holds a secret.*The key is \[/)
  await expect(second.locator('img')).toHaveCount(0)
  expect(pages).not.toContain('10')
  await page.getByRole('radio', { name: 'Text' }).click()
  await expect(panel.locator('img')).toHaveCount(0)
  await expect(page.getByText('Part 1 of the report')).toBeVisible()
})

// Only the full browser opens connections ahead of need.
test('an HTML file shows with its styles and images, and reaches nothing @full-browser', async ({
  page,
  ambit,
  repo,
  faults,
}) => {
  const outside = await listen()
  const reaching = (url: string) => `
    <meta http-equiv="refresh" content="0;url=${url}"><base href="${url}">
    ${['stylesheet', 'preconnect', 'dns-prefetch', 'prefetch', 'prerender', 'icon'].map((rel) => `<link rel="${rel}" href="${url}">`).join('')}
    <style>@import url(${url}); @font-face { font-family: f; src: url(${url}) } p { background: url(${url}); font-family: f }</style>
    <script>document.write('It ran'); fetch('${url}'); new RTCPeerConnection(); location = '${url}'</script>
    <img src="${url}" srcset="${url} 2x" onerror="document.write('It ran')"><video src="${url}" poster="${url}" height="9"></video>
    <iframe src="${url}"></iframe><iframe srcdoc="<link rel=preconnect href=${url}>"></iframe><object data="${url}"></object>
    <p><a href="${url}" ping="${url}">Go</a> <a href="${url}" target="_top">Go</a></p>
    <svg height="20"><a href="${url}"><text y="15">Go</text></a><image href="${url}"/><use href="${url}#a"/></svg>
    <form action="${url}"><button formaction="${url}">Go</button></form>`
  repo.write({
    'site/index.html': `<link rel="stylesheet" href="look.css"><h1 style="font-size: 31px">Report</h1><p>Key ${key}</p>
      <img alt="Logo" src="../logo.svg">${reaching(`${outside.url}/x`)}${reaching(`${ambit.origin}/api/v1/reached`)}`,
    'site/look.css': 'h1 { color: rgb(1, 2, 3) }',
    'logo.svg': '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 12 12"/>',
  })
  await ambit.setUp(repo.path)
  await ambit.open(page, routes.newConversation(repo.path))
  const answered: string[] = []
  page.context().on('response', (response) => answered.push(response.url()))
  await open(page, 'site')
  await open(page, 'index.html')
  const frame = page.getByTitle('site/index.html').and(page.locator('iframe')).contentFrame()
  const heading = frame.getByRole('heading')
  await expect(heading).toHaveCSS('color', 'rgb(1, 2, 3)')
  await expect(heading).toHaveCSS('font-size', '31px')
  await expect(frame.getByAltText('Logo')).toHaveJSProperty('naturalWidth', 12)
  await expect(page.getByText('Scripts do not run')).toBeVisible()
  repo.write({ 'site/look.css': 'h1 { color: rgb(4, 5, 6) }' })
  await button(page, 'Refresh').click()
  await expect(heading).toHaveCSS('color', 'rgb(4, 5, 6)')
  const exits = frame.getByText('Go', { exact: true })
  await expect(exits).toHaveCount(8)
  for (const exit of await exits.all()) await exit.click()
  await expect(frame.locator('body')).not.toContainText(new RegExp(`It ran|${key}`))

  // Were a script to get into the frame all the same, it would not run.
  const ran = await heading.evaluate(({ ownerDocument: inside }) => {
    inside.body.append(Object.assign(inside.createElement('script'), { text: 'document.title = "It ran"' }))
    return inside.title
  })
  expect(ran).toBe('')
  await page.keyboard.press('Escape')
  await expect(page.getByRole('tree')).toBeFocused()
  expect(answered.filter((url) => url.endsWith('/api/v1/reached'))).toEqual([])
  expect(await outside.close()).toBe(0)
  // The policy reports what it blocked.
  expect(faults.splice(0).filter((fault) => !fault.includes('Content Security Policy'))).toEqual([])
})
