// The PDF. report.json has the first page's words, and the manuscript's HTML as a tree.

#import "maths.typ": elements, equation, styled, words

#let report = json("report.json")
#let front(name) = report.front.at(name, default: "")
#let ink = rgb("1c2530")
#let faint = rgb("5d6875")
#let accent = rgb("1f5c8b")
#let hairline = rgb("c9d1d9")

#set document(title: front("title"), author: front("author"), date: none)
#set page(paper: "a4", margin: (x: 2.7cm, top: 2.5cm, bottom: 2.6cm), footer: context {
  let chapters = query(heading.where(level: 1)).filter(it => it.location().page() <= here().page())
  set text(9pt, faint)
  if here().page() > 1 and chapters != () [#chapters.last().body #h(1fr) #counter(page).display()]
})
#set text(11pt, ink, font: ("Libertinus Serif", "DejaVu Sans"), lang: "en", region: "gb")
#set par(justify: true, leading: 0.62em, spacing: 0.95em)
#set smartquote(enabled: false)
#set list(indent: 0.6em)
#set enum(indent: 0.6em)
#show selector.or(list, enum): set block(below: 1.1em)
#show math.equation.where(block: false): box
#show link: set text(accent)

#show raw: set text(font: ("DejaVu Sans Mono", "DejaVu Sans"), hyphenate: false)
#show raw.where(block: true): it => layout(page => {
  set par(justify: false, leading: 0.58em)
  let longest = calc.max(1, ..it.lines.map(line => line.text.clusters().len()))
  let printed = it.lang == "output"
  set text(calc.clamp((page.width - 18pt) / longest / 0.603 / 1pt, 6.9, 8) * 1pt)
  block(
    width: 100%, inset: (x: 9pt, y: if printed { 3pt } else { 8pt }), radius: 2pt,
    fill: if not printed { rgb("f4f6f8") }, stroke: if printed { (left: 1pt + hairline) },
    breakable: it.lines.len() > 14, it,
  )
})
#show math.equation.where(block: true): it => layout(page => {
  let factor = calc.min(1, page.width / calc.max(measure(it).width, 1pt))
  if factor < 1 { scale(factor * 100%, reflow: true, box(width: page.width / factor, it)) }
  else { block(width: 100%, it) }
})

// Headings carry their number as a supplement, so that the HTML's numbers are the same.
#let labelled(body, name) = if name == none { body } else [#body#name]
#let numbered-heading(level, number, name, title) = {
  if level == 1 { place.flush() }
  labelled(heading(level: level, supplement: [#number], title), name)
}
#let is-part(it) = it.supplement.at("text", default: "").starts-with("Part")
#show heading: it => {
  set par(justify: false)
  set text(hyphenate: false)
  let number = if it.supplement.at("text", default: "") != "" {
    text(accent, it.supplement) + h(0.7em)
  }
  if is-part(it) {
    block(above: 34pt, below: 0pt, width: 100%, inset: 11pt, fill: accent, sticky: true, {
      set text(14pt, white)
      text(weight: "regular", smallcaps(it.supplement)) + h(1em) + it.body
    })
  } else if it.level == 1 {
    block(
      above: 30pt, below: 13pt, width: 100%, inset: (bottom: 8pt), sticky: true,
      stroke: (bottom: 0.6pt + accent), text(19pt, number + it.body),
    )
  } else {
    let size = if it.level == 2 { 13pt } else { 11pt }
    block(above: 1.5 * size, below: 0.75 * size, sticky: true, text(size, number + it.body))
  }
}

#let answer(body) = block(
  width: 100%, inset: (x: 12pt, y: 10pt), above: 1.2em, below: 1.3em, breakable: false,
  fill: rgb("edf4fa"), stroke: (left: 2.5pt + accent),
  block(below: 0.7em, text(10pt, accent, weight: "bold", smallcaps[Answer])) + body,
)

#let caption(body) = {
  set text(10pt)
  show strong: set text(accent)
  align(center, block(inset: (x: 1.2em), align(left, body)))
}

// The page shows a drawing enlarged by a fifth; here a pixel of that is 0.575 pt.
#let picture(node) = layout(page => {
  let drawing = image.with(read(node.file, encoding: none), alt: node.at("alt", default: none))
  let (size, asked) = (measure(drawing()), node.at("width", default: "").match(regex("^\\d+$")))
  let width = if asked == none { 0.6 * size.width } else { int(asked.text) * 0.575pt }
  drawing(width: calc.min(width, page.width, 20cm * (size.width / size.height)))
})

// A figure stays where the text puts it, unless it is so tall that it might leave a hole.
#let captioned-figure(name, words, drawing) = context {
  let whole = block(breakable: false, width: 100%, above: 1.5em, below: 1.6em, {
    labelled(metadata(none), name)
    drawing
    caption(words)
  })
  let tall = measure(whole, width: 15.6cm).height > 8.5cm
  if tall { place(auto, float: true, clearance: 2em, whole) } else { whole }
}

#let captioned-table(name, words, body) = context {
  let long = measure(body, width: 15.6cm).height > 7cm
  block(breakable: long, width: 100%, above: 1.5em, below: 1.6em, {
    block(sticky: true, width: 100%, below: 0.8em, labelled(metadata(none), name) + caption(words))
    body
  })
}

// Columns take their natural widths; failing that, headings wrap, then cells; then type shrinks.
#let data-table(sides, longest-words, header, rows) = {
  set text(10pt, hyphenate: false)
  set par(justify: false, leading: 0.45em)
  layout(page => {
    let gap = 12pt
    let width(body) = measure(body).width + gap + 0.2pt
    let bodies = range(sides.len()).map(i => calc.max(gap, ..rows.map(row => width(row.at(i)))))
    let natural = bodies.zip(header).map(((body, title)) => calc.max(body, width(strong(title))))
    let narrowed(limit) = bodies.zip(longest-words, natural).map(((body, word, most)) => {
      calc.min(most, calc.max(calc.min(body, limit), width(strong(word))))
    })
    let unwrapped = narrowed(page.width)
    let least = if unwrapped.sum() <= page.width { unwrapped } else { narrowed(130pt) }
    let slack = (page.width - least.sum()) / calc.max(natural.sum() - least.sum(), 0.1pt)
    let factor = calc.min(1, page.width / least.sum())
    set text(10pt * factor)
    // An unseen last column ties the first rows together, and the last, so none is left alone.
    let tied = rows.enumerate().map(((y, row)) => {
      if rows.len() < 6 or (y >= 3 and y < rows.len() - 3) { row + ([],) }
      else if y in (0, rows.len() - 3) { row + (table.cell(rowspan: 3, breakable: false)[],) }
      else { row }
    })
    block(width: 100%, align(center, table(
      columns: least.zip(natural).map(((a, b)) => factor * (a + calc.clamp(slack, 0, 1) * (b - a)))
        + (0pt,),
      align: (x, y) => sides.at(x, default: left) + if y == 0 { bottom } else { top },
      inset: (x: gap / 2 * factor, y: 0.42em),
      stroke: none,
      fill: (_, y) => if rows.len() > 5 and y > 0 and calc.even(y) { rgb("f6f8fa") },
      table.header(
        table.hline(stroke: 0.8pt + ink), ..header.map(strong), [],
        table.hline(stroke: 0.4pt + ink),
      ),
      ..tied.flatten(),
      table.hline(stroke: 0.8pt + ink),
    )))
  })
}

#let references(body) = {
  set text(9.5pt)
  set par(justify: false)
  show list: it => for item in it.children { par(hanging-indent: 1.5em, item.body) }
  body
}

#let has-class(node, name) = name in node.at("class", default: "").split()

// An HTML table's rows, with an empty cell wherever another cell's span reaches.
#let grid-of(node) = {
  let rows = elements(node).map(part => if part.tag == "tr" { part } else { elements(part) })
  let rows = rows.flatten().filter(row => row.tag == "tr").map(elements)
  let (width, blank) = (0, (tag: "td", children: ()))
  for y in range(rows.len()) {
    let x = 0
    while x < rows.at(y).len() {
      let (across, down) = ("colspan", "rowspan").map(span => int(rows.at(y).at(x).at(span, default: 1)))
      if across > 1 { rows.at(y).insert(x + 1, blank + (colspan: across - 1, rowspan: down)) }
      if down > 1 and y + 1 < rows.len() { rows.at(y + 1).insert(x, blank + (rowspan: down - 1)) }
      x += 1
    }
    width = calc.max(width, x)
  }
  rows.map(row => row + (blank,) * (width - row.len()))
}

#let html-table(node, render) = {
  let rows = grid-of(node)
  if rows.flatten() == () { return }
  let head = elements(node).find(part => part.tag == "thead")
  let depth = if head == none { 1 } else { calc.max(1, elements(head).len()) }
  let columns = range(rows.first().len()).map(x => rows.map(row => row.at(x)))
  let titles = columns.map(column => column.slice(0, depth).filter(cell => words(cell) != ""))
  let side(column) = {
    let cell = column.last()
    let values = has-class(node, "dataframe") and column.slice(depth).all(it => it.tag == "td")
    if styled(cell, "right") or values { right }
    else if styled(cell, "center") { center } else { left }
  }
  data-table(
    columns.map(side),
    titles.map(cells => cells.map(words).join(" ", default: "").split(" ").sorted(key: str.len).last()),
    titles.map(cells => cells.map(render).join(linebreak(), default: [])),
    rows.slice(depth).map(row => row.map(render)),
  )
}

// White space in HTML collapses, as does Typst's own [ ].
#let running(string) = string.split(regex("[ \t\r\n\u{2028}\u{2029}]+")).map(word => {
  if word == "" [] else { text(word) }
}).join([ ])

#let render(node) = {
  if type(node) == str { return running(node) }
  let (tag, inner) = (node.tag, elements(node))
  let name = if "id" in node { label(node.id) }
  if tag == "math" { return equation(node) }
  if tag == "pre" {
    return raw(words(node).trim("\n"), block: true, lang: node.at("data-language", default: none))
  }
  if tag == "code" { return raw(words(node).replace(regex("[\n\u{2028}\u{2029}]"), " ")) }
  if tag == "table" { return html-table(node, render) }
  if tag == "img" {
    return if "file" in node { box(picture(node)) } else if "src" in node { link(node.src) }
  }
  if tag in ("ul", "ol") {
    let items = inner.map(render)
    return if tag == "ul" { list(..items) } else { enum(start: int(node.at("start", default: 1)), ..items) }
  }
  if tag == "figure" and "data-label" in node {
    let (words, body) = (true, false).map(wanted => {
      inner.filter(child => (child.tag == "figcaption") == wanted).map(render).join()
    })
    return (if has-class(node, "Table") { captioned-table } else { captioned-figure })(name, words, body)
  }
  if has-class(node, "answer") { return answer(render(inner.first() + (tag: "div"))) }

  let (body, number) = ([], none)
  let children = node.children
  for (i, child) in children.enumerate() {
    if type(child) == str { body += running(child) }
    else if has-class(child, "number") { number = words(child) }
    else if child.tag == "p" {
      // A question stays on the page of its answer, and a listing on that of the words before it.
      let next = children.slice(i + 1, calc.min(i + 5, children.len())).find(it => type(it) != str)
      let leads = next != none and (next.tag == "pre" or has-class(next, "answer"))
      body += if leads { block(width: 100%, sticky: true, render(child)) } else { render(child) }
    } else { body += render(child) }
  }
  let alone = inner.len() == 1 and inner.first().tag in ("img", "picture") and words(node).trim() == ""
  let inline = (
    strong: strong, b: strong, em: emph, i: emph, del: strike, s: strike, u: underline, sub: sub,
    sup: super, mark: highlight, dt: strong, br: _ => linebreak(),
    small: body => box(text(0.7em, accent, weight: "regular", h(0.4em) + smallcaps(body))),
  )
  if tag.match(regex("^h[1-6]$")) != none { numbered-heading(int(tag.last()), number, name, body) }
  else if tag in inline { inline.at(tag)(body) }
  else if tag == "a" {
    let to = node.at("href", default: "")
    if name != none { labelled(metadata(none), name) }
    if to == "" { body } else { link(if to.starts-with("#") { label(to.slice(1)) } else { to }, body) }
  } else if alone and tag in ("p", "div") { block(width: 100%, align(center, body)) }
  else if has-class(node, "references") { references(body) }
  else if tag in ("blockquote", "dd") {
    block(inset: (left: 1em, y: 0.2em), stroke: (left: 1pt + hairline), body + parbreak())
  } else if tag == "hr" { line(length: 100%, stroke: 0.5pt + hairline) }
  else if tag == "input" { if "checked" in node [☑ ] else [☐ ] }
  else if tag in ("p", "div", "section", "summary", "center") { parbreak() + body + parbreak() }
  else { body }
}

#show outline.entry: it => {
  let (title, top) = (it.element, it.level == 1)
  show link: set text(ink)
  set text(if top { 10.5pt } else { 9.5pt }, weight: if top { "bold" } else { "regular" })
  block(above: if top { 1.1em } else { 0.5em }, sticky: top, link(title.location(), {
    if is-part(title) { text(accent, smallcaps[#title.supplement #h(0.6em) #title.body]) } else {
      grid(columns: (22pt, 1fr, 20pt), text(accent, title.supplement), title.body, align(right, it.page()))
    }
  }))
}

#[
  #set par(justify: false)
  #v(0.6cm)
  #block(width: 85%, par(leading: 14pt, text(29pt, weight: "bold", hyphenate: false, front("title"))))
  #v(0.2cm)
  #text(13pt, faint, style: "italic", front("subtitle"))

  #set text(12pt)
  #("author", "course", "date").map(front).filter(it => it != "").join(" · ")
  #set text(11pt)
  #v(0.1cm)
  #block(width: 100%, inset: (y: 10pt), stroke: (y: 0.6pt + accent), text(10pt, {
    [Every result is computed from the treebank #strong(front("treebank"))]
    if front("credit") != "" [, by #front("credit")]
    [. ]
    if front("licence") != "" [Licence: #front("licence"). ]
    for note in ("note", "fonts").map(front) {
      if note != "" { parbreak() + text(rgb("b04a00"), note) }
    }
  }))
  #v(0.3cm)
  #text(13pt, weight: "bold")[Contents]

  // Two columns of equal length.
  #layout(page => {
    let contents = outline(title: none, depth: 2)
    let height = measure(contents, width: (page.width - 24pt) / 2).height
    if height < 13cm { contents } else if height > 32cm { columns(2, gutter: 24pt, contents) }
    else { block(height: height / 2 + 1.2cm, columns(2, gutter: 24pt, contents)) }
  })
]
#pagebreak()

#render(report.text)
