// MathML Core, as the library math-core writes it, set as Typst's maths.

#let words(node) = if type(node) == str { node } else { node.children.map(words).sum(default: "") }
#let elements(node) = node.children.filter(child => type(child) != str)
#let styled(node, style) = node.at("style", default: "").contains(style)
#let ems(length) = {
  let unit = (em: 1em, rem: 1em, ex: 0.45em, px: 0.75pt, pt: 1pt, pc: 12pt, mm: 1mm, cm: 1cm, "in": 1in)
  let (amount, name) = length.match(regex("([-\\d.]+)(.*)")).captures
  float(amount) * unit.at(name, default: 1em)
}
#let space(length) = if length not in (none, "0") { h(ems(length)) } else []
#let sign(string) = if string.clusters().len() == 1 [#symbol(string)] else { text(string) }

#let operator(node) = {
  let string = words(node)
  let (before, after) = ("lspace", "rspace").map(side => node.at(side, default: none))
  if string in ("\u{2061}", "\u{2063}") { return space(before) }  // unseen
  let body = sign(string)
  if "minsize" in node { math.stretch(body, size: ems(node.minsize)) }
  else if string in "∑∏∫⋃⋂" { body }
  else if string in "|‖" and "stretchy" not in node { math.class("fence", body) }
  else if before != none and after != none { space(before) + math.class("normal", body) + space(after) }
  else if after == "0" and string == "," { math.class("normal", body) }
  else if string == "‖" { math.class("normal", body) }
  else { body }
}

// Equations aligned at a sign, or else cases and matrices.
#let rows-of(node, cells) = {
  let rows = elements(node).map(elements)
  let columns = rows.first()
  let display = if node.at("displaystyle", default: "") == "true" { math.display } else { it => it }
  let ruled(items, side) = range(items.len()).filter(i => styled(items.at(i), "border-" + side))
  let matrix = math.mat.with(delim: none, row-gap: 0.45em)
  if columns.any(cell => styled(cell, "padding-right: 0") and styled(cell, "text-align: right")) {
    matrix(..rows.zip(cells).map(((row, bodies)) => {
      let parts = row.zip(bodies).filter(((cell, _)) => not styled(cell, "50%") or words(cell) != "")
      // Cells come in pairs, to the left and the right of a sign; last may come a number.
      let pairs = parts.map(array.last).chunks(2).map(pair => pair.join($&$.body))
      (display(pairs.join($& wide$.body)),)
    }))
  } else {
    let side = if columns.all(cell => styled(cell, "text-align: left")) { left } else { center }
    let augment = (vline: ruled(columns.slice(0, -1), "right").map(i => i + 1), hline: ruled(rows.map(array.first), "top"))
    matrix(align: side, column-gap: 1em, augment: augment, ..cells.map(row => row.map(display)))
  }
}

#let formula(node) = {
  let (tag, inner, parts) = (node.tag, elements(node), ())
  for child in inner { parts.push(formula(child)) }
  if tag == "mtr" { return parts }
  if tag == "mtable" { return rows-of(node, parts) }
  let whole = parts.sum(default: [])
  let mark = if inner.len() == 2 and inner.last().tag == "mo" { words(inner.last()) } else { "" }
  // A sum's limits move beside it in running text, as Typst knows.
  let limits(base) = if words(inner.first()) in "∑∏⋃⋂" { base } else { math.limits(base) }
  let body = if tag == "mi" {
    let letter = sign(words(node).replace(regex("[\u{fe00}\u{fe01}]"), ""))
    math.class("normal", if "mathvariant" in node { math.upright(letter) } else { letter })
  } else if tag in ("mn", "mtext") {
    let style = (b: math.bold, i: math.italic, code: math.mono)
    inner.fold(text(words(node)), (body, child) => style.at(child.tag, default: it => it)(body))
  } else if tag == "mo" { operator(node) }
  else if tag == "mspace" { space(node.at("width", default: none)) }
  else if tag == "msub" { math.attach(math.scripts(parts.at(0)), b: parts.at(1)) }
  else if tag == "msup" and mark in ("′", "″") { math.attach(parts.at(0), tr: math.primes(1 + int(mark == "″"))) }
  else if tag == "msup" { math.attach(math.scripts(parts.at(0)), t: parts.at(1)) }
  else if tag == "msubsup" { math.attach(math.scripts(parts.at(0)), b: parts.at(1), t: parts.at(2)) }
  else if tag == "munderover" { math.attach(limits(parts.at(0)), b: parts.at(1), t: parts.at(2)) }
  else if tag == "munder" {
    let under = ("⏟": math.underbrace, "\u{332}": math.underline)
    under.at(mark, default: base => math.attach(limits(base), b: parts.at(1)))(parts.at(0))
  } else if tag == "mover" {
    let over = ("⏞": math.overbrace, "\u{332}": math.overline)
    if mark in over { over.at(mark)(parts.at(0)) }
    else if "accent" in node and mark != "" { math.accent(parts.at(0), mark) }
    else { math.attach(limits(parts.at(0)), t: parts.at(1)) }
  } else if tag == "mfrac" and node.at("linethickness", default: "") == "0" {
    math.vec(delim: none, ..parts)
  } else if tag == "mfrac" { math.frac(..parts) }
  else if tag == "msqrt" { math.sqrt(whole) }
  else if tag == "mroot" { math.root(parts.at(1), parts.at(0)) }
  else if tag == "mmultiscripts" {
    let at = inner.position(child => child.tag == "mprescripts")
    let after = if at == 3 { (br: parts.at(1), tr: parts.at(2)) }
    math.attach(parts.at(0), bl: parts.at(at + 1), tl: parts.at(at + 2), ..after)
  } else if tag == "mphantom" { hide(whole) }
  else if tag == "menclose" and node.notation == "box" { rect(inset: 0.4em, stroke: 0.5pt, $display(whole)$) }
  else if tag == "menclose" { math.cancel(whole) }
  else if inner.len() > 2 and (inner.first(), inner.last()).all(end => end.tag == "mo" and "stretchy" not in end) {
    math.lr(whole)
  } else { whole }
  let colour = node.at("style", default: "").match(regex("color:(#[0-9A-Fa-f]{6})"))
  if colour != none { body = text(rgb(colour.captures.first()), body) }
  if tag == "mfrac" and "displaystyle" in node {
    body = if node.displaystyle == "true" { math.display(body) } else { math.inline(body) }
  }
  body
}

#let equation(node) = if node.at("display", default: "") == "block" {
  math.equation(block: true, elements(node).map(formula).join(h(2em)))
} else { math.equation(formula(node)) }
