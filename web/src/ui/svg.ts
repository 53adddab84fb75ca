const asAddress = (svg: string) => `data:image/svg+xml,${encodeURIComponent(svg.replace(/\p{Surrogate}/gu, '\ufffd'))}`

const pixelsIn: Record<string, number> = { '': 1, px: 1, pt: 4 / 3, in: 96, cm: 96 / 2.54, mm: 96 / 25.4 }

/** The size that an SVG gives itself, in pixels, or else the browsers' default. */
function sizeOf(svg: string) {
  const root = /<svg\s[^<>]*/.exec(svg)?.[0] ?? ''
  const attribute = (name: string) => new RegExp(`\\s${name}\\s*=\\s*["']([^"']*)`).exec(root)?.[1]?.trim() ?? ''
  const length = (name: string) => {
    const [, number, unit = ''] = /^([\d.]+)(\D*)$/.exec(attribute(name)) ?? []
    return Number(number) * (pixelsIn[unit] ?? NaN)
  }
  const [, , boxWidth = 0, boxHeight = 0] = attribute('viewBox')
    .split(/[\s,]+/)
    .map(Number)
  const ratio = boxWidth > 0 && boxHeight > 0 ? boxWidth / boxHeight : undefined
  const width = length('width') || length('height') * (ratio ?? NaN) || boxWidth || 300
  return { width, height: length('height') || (ratio ? width / ratio : 150) }
}

/**
 * The address at which an SVG shows as an image, where it can run and load nothing. It is put inside another SVG,
 * so that it stays an image when the user opens that address in a tab. Rejects an SVG that cannot be drawn.
 */
export async function svgAddress(svg: string) {
  const inner = asAddress(svg)
  await Object.assign(new Image(), { src: inner }).decode()
  const { width, height } = sizeOf(svg)
  const size = `width="${width}" height="${height}"`
  return asAddress(
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${width} ${height}"><image ${size} href="${inner}"/></svg>`,
  )
}
