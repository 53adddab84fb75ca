// The body of a function that runs once in each frame, and returns what Ambit can call there.
// An Error that is thrown here is shown to the model.

const refs = new WeakMap()
const elements = new Map()

const words = (text) => new Set(text.split(' '))
const skippedTags = words('script style template noscript head datalist')
/** Roles that get a ref. */
const controls = words(
  'link button checkbox radio switch textbox searchbox combobox listbox option slider spinbutton tab menuitem ' +
    'menuitemcheckbox menuitemradio treeitem clickable iframe canvas',
)
const namedByContent = words(
  'link button checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem clickable heading',
)
/** Roles that say nothing which the lines and their text do not. */
const unlisted = words('none presentation generic paragraph listitem rowgroup cell gridcell columnheader rowheader')
const leafTags = words('input textarea select iframe frame canvas img svg video audio progress meter')
const tagRoles = new Map(
  (
    'button:button summary:button textarea:textbox nav:navigation main:main aside:complementary form:form ' +
    'dialog:dialog ul:list ol:list table:table tr:row fieldset:group iframe:iframe frame:iframe canvas:canvas ' +
    'video:video audio:audio progress:progressbar meter:meter output:status article:article ' +
    'h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading'
  )
    .split(' ')
    .map((pair) => pair.split(':')),
)
const inputRoles = new Map(
  'button:button submit:button reset:button image:button file:button checkbox:checkbox radio:radio range:slider'
    .split(' ')
    .map((pair) => pair.split(':')),
)
const controlSelector =
  'a[href],button,input,select,textarea,summary,iframe,[tabindex],[contenteditable],' +
  Array.from(controls, (role) => `[role=${role}]`).join(',')

const collapse = (text) => text.replace(/\s+/g, ' ').trim()

/** Cuts between words, since the half of a secret would not be recognised. */
function shorten(text, length) {
  if (text.length <= length) return text
  return text.slice(0, Math.max(text.lastIndexOf(' ', length), 0)) + '…'
}

function childrenOf(element) {
  if (element.shadowRoot) return element.shadowRoot.childNodes
  if (element.localName === 'details' && !element.open) return element.querySelectorAll(':scope > summary')
  const assigned = element.localName === 'slot' ? element.assignedNodes() : []
  return assigned.length > 0 ? assigned : element.childNodes
}

/** The style of an element that is part of the page, and else nothing. A layout has all that the eye sees. */
function styleOf(node, layout = false) {
  if (node.nodeType !== Node.ELEMENT_NODE || skippedTags.has(node.localName)) return undefined
  if (!layout && node.getAttribute('aria-hidden') === 'true') return undefined
  const style = getComputedStyle(node)
  return style.display === 'none' ? undefined : style
}

const isInline = (style) => style.display === 'inline' || style.display === 'contents'

function roleOf(element, style, parentStyle) {
  const tag = element.localName
  const role = element.getAttribute('role')?.trim().split(' ')[0] || tagRoles.get(tag)
  if (role) return shorten(role, 30)
  if (tag === 'a' && element.hasAttribute('href')) return 'link'
  if (tag === 'input') return inputRoles.get(element.type) ?? 'textbox'
  if (tag === 'select') return element.multiple ? 'listbox' : 'combobox'
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return 'textbox'
  const pointer = style.cursor === 'pointer' && parentStyle?.cursor !== 'pointer' && !element.control
  if (pointer || element.hasAttribute('onclick') || element.tabIndex >= 0) return 'clickable'
  if (tag === 'img') return element.getAttribute('alt') === '' ? '' : 'img'
  return tag === 'svg' && nameOf(element, 'img') ? 'img' : ''
}

/** The text in a node, less that of the element to be named. */
function contentOf(node, named) {
  if (node.nodeType === Node.TEXT_NODE) return node.data
  const style = node === named ? undefined : styleOf(node)
  if (!style) return ''
  const own = node.getAttribute('aria-label') ?? node.getAttribute('alt')
  const text = own ?? Array.from(childrenOf(node), (child) => contentOf(child, named)).join('')
  return isInline(style) && own === null && node.localName !== 'br' ? text : ` ${text} `
}

function nameOf(element, role, fromContent = namedByContent.has(role)) {
  const tag = element.localName
  const ids = element.getAttribute('aria-labelledby')?.split(' ') ?? []
  const sources = [
    () => ids.map((id) => element.getRootNode().getElementById(id)?.textContent ?? '').join(' '),
    () => element.getAttribute('aria-label'),
    () => leafTags.has(tag) && Array.from(element.labels ?? [], (label) => contentOf(label, element)).join(' '),
    () => element.getAttribute('alt'),
    () =>
      tag === 'input' &&
      role === 'button' &&
      (element.type === 'file' ? 'Choose a file' : element.value || element.type),
    () => tag === 'svg' && element.querySelector('title')?.textContent,
    () => fromContent && contentOf(element),
    () => element.getAttribute('title') ?? element.getAttribute('placeholder'),
  ]
  for (const source of sources) {
    const name = collapse(source() || '')
    if (name) return shorten(name, 500)
  }
  return ''
}

function stateOf(element, role) {
  const states = []
  const is = (name) => element.getAttribute(`aria-${name}`) === 'true'
  const tag = element.localName
  if (role === 'heading') states.push(tagRoles.has(tag) ? tag : `h${Number(element.getAttribute('aria-level')) || 2}`)
  if (tag === 'input' && role === 'textbox' && element.type !== 'text') states.push(element.type)
  if (element.checked === true || is('checked')) states.push('checked')
  if (element.matches(':disabled') || is('disabled')) states.push('disabled')
  if (element.matches(':user-invalid') || is('invalid')) states.push('invalid')
  if (is('expanded') || (tag === 'summary' && element.parentElement?.open)) states.push('expanded')
  states.push(...['selected', 'pressed'].filter(is))
  if (tag === 'img' && element.complete && !element.naturalWidth) states.push('broken')
  if (tag === 'select') {
    const options = Array.from(element.options, (option) => option.label)
    states.push(`options: ${shorten(options.join(' | '), 300)}`)
  }
  return states.join(', ')
}

function valueOf(element, role) {
  const tag = element.localName
  if (tag === 'select') return Array.from(element.selectedOptions, (option) => option.label).join(', ')
  if (element.type === 'password') return element.value ? '••••' : ''
  const holdsText = tag === 'input' ? !['button', 'checkbox', 'radio', 'switch'].includes(role) : leafTags.has(tag)
  return shorten(collapse(String((holdsText ? element.value : element.getAttribute('aria-valuenow')) ?? '')), 2000)
}

function colour(text) {
  const channels = /^rgb\((\d+), (\d+), (\d+)\)$/.exec(text)?.slice(1)
  return channels ? '#' + channels.map((value) => Number(value).toString(16).padStart(2, '0')).join('') : text
}

const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host

function holds(outer, node) {
  while (node && node !== outer) node = parentOf(node)
  return Boolean(node)
}

function elementAt({ x, y }) {
  let found = document.elementFromPoint(x, y)
  for (let inner; (inner = found?.shadowRoot?.elementFromPoint(x, y)) && inner !== found;) found = inner
  return found
}

const centre = (box) => ({ x: box.left + box.width / 2, y: box.top + box.height / 2 })

const brief = (element) =>
  shorten(
    `<${element.localName}${element.id ? '#' + element.id : ''}${Array.from(element.classList, (name) => '.' + name).join('')}>`,
    80,
  )

/** Adds to a line where its element or text is, and what it looks like. */
function addLayout(line, element, box) {
  const style = getComputedStyle(element)
  let background = 'white'
  let opacity = 1
  for (let above = element, found = false; above; above = parentOf(above)) {
    const { backgroundColor, backgroundImage, opacity: own } = getComputedStyle(above)
    opacity *= Number(own)
    if (found || (backgroundImage === 'none' && backgroundColor === 'rgba(0, 0, 0, 0)')) continue
    background = backgroundImage === 'none' ? colour(backgroundColor) : 'an image'
    found = true
  }
  const look = [`${style.fontSize} ${colour(style.color)} on ${background}`]
  if (opacity < 1) look.push(`opacity ${opacity.toFixed(2)}`)
  if (style.overflowX !== 'visible' && element.scrollWidth > element.clientWidth) look.push('clipped')
  const top = box.width > 0 && elementAt(centre(box))
  if (top && !holds(element, top) && !holds(top, element)) look.push(`covered by ${brief(top)}`)
  line.box = [box.left, box.top, box.width, box.height].map(Math.round)
  line.look = look.join(', ')
}

/** Lists the frame's elements and text as JSON, up to about `limit` characters. New refs count on from `lastRef`. */
function snapshot(lastRef, limit, layout) {
  const nodes = []
  let size = 0
  /** The text nodes since the last line. */
  let run = []
  let runKeepsLines = false

  function add(line) {
    nodes.push(line)
    size += 20 + line.name.length + (line.value?.length ?? 0) + (line.url?.length ?? 0)
  }

  function endRun(depth) {
    if (run.length === 0) return
    const text = shorten(run.map((node) => node.data).join(''), Math.max(limit - size, 0) + 20)
    let place
    for (const name of runKeepsLines ? text.split('\n') : [text]) {
      const line = { depth, name: collapse(name) }
      if (!line.name || size > limit) continue
      if (layout && !place) {
        const range = document.createRange()
        range.setStartBefore(run[0])
        range.setEndAfter(run.at(-1))
        addLayout((place = {}), parentOf(run.find((node) => node.data.trim())), range.getBoundingClientRect())
      }
      add({ ...line, ...place })
    }
    run = []
    runKeepsLines = false
  }

  function refOf(element) {
    if (!refs.has(element)) {
      refs.set(element, ++lastRef)
      elements.set(lastRef, new WeakRef(element))
    }
    return refs.get(element)
  }

  function visitChildren(element, style, depth) {
    for (const child of childrenOf(element)) {
      if (size > limit) return
      if (child.nodeType !== Node.TEXT_NODE) visit(child, style, depth)
      else if (style.visibility === 'visible' && (run.length > 0 || child.data.trim())) {
        run.push(child)
        runKeepsLines ||= child.data.includes('\n') && style.whiteSpace.startsWith('pre')
      }
    }
  }

  function visit(element, parentStyle, depth) {
    const style = styleOf(element, layout)
    if (!style) return
    const tag = element.localName
    const role = style.visibility === 'visible' ? roleOf(element, style, parentStyle) : ''
    if (!role || unlisted.has(role)) {
      const separate = () => {
        if (isInline(style) && tag !== 'br') return
        if (layout || tag === 'br' || !style.display.startsWith('inline')) endRun(depth)
        else if (run.length > 0) run.push({ data: ' ' })
      }
      separate()
      if (!leafTags.has(tag) || tag === 'svg') visitChildren(element, style, depth)
      separate()
      return
    }
    endRun(depth)
    const leaf = leafTags.has(tag) || (namedByContent.has(role) && !element.querySelector(controlSelector))
    const line = { depth, role, name: nameOf(element, role, leaf && namedByContent.has(role)) }
    line.state = stateOf(element, role) || undefined
    line.value = valueOf(element, role) || undefined
    if (controls.has(role)) line.ref = refOf(element)
    if (role === 'link' && /^https?:\S{1,2000}$/.test(element.href)) line.url = element.href
    if (layout) addLayout(line, element, element.getBoundingClientRect())
    add(line)
    if (leaf) return
    const first = nodes.length
    visitChildren(element, style, depth + 1)
    endRun(depth + 1)
    if (role === 'row' && !layout && nodes.slice(first).every((cell) => !cell.role)) {
      const cells = nodes.splice(first).map((cell) => cell.name)
      nodes[first - 1] = { depth, name: `| ${cells.join(' | ')} |` }
    } else if (nodes.length === first && !line.ref && !line.name && !line.value) nodes.pop()
  }

  const root = document.documentElement
  if (root) visit(root, undefined, 0)
  endRun(0)
  const scroller = document.scrollingElement ?? root
  return JSON.stringify({
    address: location.href,
    title: shorten(collapse(String(document.title)), 500),
    nodes,
    size,
    cut: size > limit,
    lastRef,
    width: innerWidth,
    height: innerHeight,
    left: Math.round(scrollX),
    top: Math.round(scrollY),
    contentWidth: Math.max(scroller?.scrollWidth ?? 0, innerWidth),
    contentHeight: Math.max(scroller?.scrollHeight ?? 0, innerHeight),
  })
}

function element(ref) {
  const found = elements.get(ref)?.deref()
  if (!found?.isConnected) throw new Error(`e${ref} is no longer in the page. Take a snapshot, and use a ref from that`)
  return found
}

/** Resolves once the page has been drawn, or after a short time if it is not being drawn. */
function drawn() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve))
    setTimeout(resolve, 200)
  })
}

/** Scrolls an element into view, and returns a point at which the mouse reaches it or its label. */
async function aim(ref, clicks) {
  const target = element(ref)
  if (clicks && target.matches(':disabled')) throw new Error(`e${ref} is disabled`)
  const candidates = [target, ...(target.labels ?? [])]
  let covering
  // It may be on its way in, or under a header until it is scrolled further.
  for (const block of ['nearest', 'center', 'center', 'end', 'start']) {
    target.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' })
    await drawn()
    for (const box of candidates.flatMap((candidate) => [...candidate.getClientRects()])) {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)]
      const at = centre({
        left,
        top,
        width: Math.min(box.right, innerWidth) - left,
        height: Math.min(box.bottom, innerHeight) - top,
      })
      const found = elementAt(at)
      if (candidates.some((candidate) => holds(candidate, found))) return at
      if (found && !holds(found, target)) covering = found
    }
    await new Promise((resolve) => setTimeout(resolve, 100))
  }
  throw new Error(
    covering ? `e${ref} is covered by ${brief(covering)}` : `e${ref} is not visible, or takes no mouse input`,
  )
}

/** Where the content of an iframe begins. */
function origin(ref) {
  const frame = element(ref)
  const box = frame.getBoundingClientRect()
  const { paddingLeft, paddingTop } = getComputedStyle(frame)
  return {
    x: box.left + frame.clientLeft + parseFloat(paddingLeft),
    y: box.top + frame.clientTop + parseFloat(paddingTop),
  }
}

function focus(ref) {
  const target = element(ref)
  target.focus()
  if (!target.matches(':focus-within')) throw new Error(`e${ref} cannot take the focus`)
  return target
}

function changed(target) {
  for (const name of ['input', 'change']) target.dispatchEvent(new Event(name, { bubbles: true, composed: true }))
}

/** Selects a field's content, to be typed over. A field with a picker gets the text at once, and then the result is true. */
function beginTyping(ref, text) {
  const target = element(ref)
  const picks = ['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range'].includes(target.type)
  if (!picks && !target.matches(':read-write'))
    throw new Error(
      `e${ref} takes no text: it is not a field, or is read-only. Use click, or select for a list of options`,
    )
  focus(ref)
  if (picks) {
    target.value = text
    if (target.value !== text.toLowerCase() && target.value !== text)
      throw new Error(`that is no value for a field of type ${target.type}`)
    changed(target)
  } else if (target.select) target.select()
  else getSelection().selectAllChildren(target)
  return picks
}

function select(ref, text) {
  const target = element(ref)
  if (target.localName !== 'select') throw new Error(`e${ref} is not a <select>. Click it, and then its option`)
  const options = Array.from(target.options).filter((option) => !option.matches(':disabled'))
  const option = options.find(({ label }) => label === text) ?? options.find(({ value }) => value === text)
  if (!option) throw new Error(`e${ref} has no such option. It has: ${options.map(({ label }) => label).join(' | ')}`)
  focus(ref)
  option.selected = target.multiple ? !option.selected : true
  changed(target)
}

return { snapshot, element, drawn, aim, origin, focus, beginTyping, select }
