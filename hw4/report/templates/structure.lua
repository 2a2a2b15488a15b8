-- What the PDF and the HTML share: numbered headings, captions, cross-references and tables.

local names = {}  -- a caption's label → "Table 2.1"
local anchors = {}

-- `show.code` writes <code>…</code>, because backticks cannot hold every word.
local function join_code(inlines)
  local joined, inside = pandoc.Inlines{}, nil
  for _, inline in ipairs(inlines) do
    local tag = inline.t == "RawInline" and inline.text
    if tag == "<code>" then
      inside = pandoc.Inlines{}
    elseif tag == "</code>" and inside then
      joined:insert(pandoc.Code(pandoc.utils.stringify(inside)))
      inside = nil
    else
      (inside or joined):insert(inline)
    end
  end
  return joined:extend(inside or {})
end

local function read_html_output(block)
  if block.classes:includes("html-output") then
    return pandoc.read(block.text, "html").blocks
  end
end

local function number_headings(chapter)
  local section = 0
  return chapter:walk{
    Header = function(heading)
      if heading.level == 1 then
        heading.identifier = "chapter-" .. chapter.identifier
        heading.attributes.number = chapter.attributes.n
      elseif heading.level == 2 then
        section = section + 1
        heading.attributes.number = chapter.attributes.n .. "." .. section
      end
      return heading
    end,
  }.content
end

local function note_caption(div)
  local label = div.identifier
  if label == "" then return end
  if names[label] then pandoc.log.warn("two captions have the label " .. label) end
  div.identifier = names[label] and "" or "label-" .. label
  names[label] = pandoc.utils.stringify(div.content[1].content[1]):gsub("%.$", ""):gsub(" ", "\u{a0}")
end

local function structure(div)
  if div.classes:includes("chapter") then return number_headings(div) end
  if div.classes:includes("answer") then
    div.content = div.content[1].content  -- the notebook shows it as a quotation
  elseif div.classes:includes("table") or div.classes:includes("figure") then
    note_caption(div)
  end
  return div
end

-- A figure arrives as two outputs: its picture, then its caption.
local function join_figures(blocks)
  local joined = pandoc.Blocks{}
  for _, block in ipairs(blocks) do
    if block.t == "Div" and block.classes:includes("figure") then
      block.content:insert(joined:remove())
    end
    joined:insert(block)
  end
  return joined
end

-- A link to something that this report leaves out keeps only its words.
local function resolve(link)
  if link.target:match("^%a+:") then return end
  local label, notebook = link.target:match("^#(.*)"), link.target:match("([^/]*)%.ipynb")
  if names[label] then return pandoc.Link(names[label], "#label-" .. label) end
  local anchor = notebook and "chapter-" .. notebook or label
  if anchors[anchor] then return pandoc.Link(link.content, "#" .. anchor) end
  if label then pandoc.log.warn("nothing has the label " .. label) end
  return link.content
end

return {
  {Inlines = join_code, CodeBlock = read_html_output},
  {Div = structure},
  {Blocks = join_figures, Header = function(heading) anchors[heading.identifier] = true end},
  {Link = resolve},
}
