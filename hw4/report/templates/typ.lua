-- Calls to the functions that report.typ defines.

local function typst(markup) return pandoc.RawInline("typst", markup) end

local function between(opening, inlines, closing)
  return pandoc.Inlines{typst(opening)}:extend(inlines):extend{typst(closing)}
end

local function quoted(text)
  text = text:gsub("\u{2028}", " "):gsub("\u{2029}", " ")  -- in a word these must not end the line
  return '"' .. text:gsub('[\\"]', "\\%0"):gsub("\n", "\\n") .. '"'
end

local function call(name, arguments, ...)
  local blocks = pandoc.Blocks{}
  local opening = "#" .. name .. "(" .. arguments .. ")["
  for _, content in ipairs{...} do
    blocks:insert(pandoc.RawBlock("typst", opening))
    blocks:extend(content)
    opening = "]["
  end
  return blocks:extend{pandoc.RawBlock("typst", "]")}
end

local function label(element)
  return element.identifier ~= "" and "label(" .. quoted(element.identifier) .. ")" or "none"
end

local function longest_word(blocks)
  local longest = ""
  for word in pandoc.utils.stringify(blocks):gmatch("[^ ]+") do
    if #word > #longest then longest = word end
  end
  return longest
end

local function data_table(grid)
  local simple = pandoc.utils.to_simple_table(grid)
  local sides, words = {}, {}
  for i, side in ipairs(simple.aligns) do
    sides[i] = ({AlignRight = "right,", AlignCenter = "center,"})[side] or "left,"
    words[i] = quoted(longest_word(simple.headers[i] or {})) .. ","
  end
  local markup = pandoc.Inlines{
    typst("#data-table((" .. table.concat(sides) .. "), (" .. table.concat(words) .. ")"),
  }
  for _, row in ipairs{simple.headers, table.unpack(simple.rows)} do
    markup:insert(typst(", ("))
    for i = 1, #sides do
      markup:extend(between("[", pandoc.utils.blocks_to_inlines(row[i] or {}), "],"))
    end
    markup:insert(typst(")"))
  end
  return pandoc.Para(markup:extend{typst(")")})
end

local function heading(header)
  local number, numeral = header.attributes.number, header.attributes.numeral
  local name = numeral and "part" or "numbered-heading"
  local shown = (number or numeral) and quoted(number or numeral) or "none"
  local opening = string.format("#%s(%d, %s, %s)[", name, header.level, shown, label(header))
  return pandoc.Para(between(opening, header.content, "]"))
end

local function division(div)
  local kind = div.classes[1]
  if kind == "answer" or kind == "references" then return call(kind, "", div.content) end
  if kind == "picture" then
    return pandoc.RawBlock("typst", "#picture(" .. quoted(div.content[1].content[1].src) .. ")")
  end
  if kind == "table" or kind == "figure" then
    local caption = div.content:remove(1)
    return call("captioned-" .. kind, label(div), {caption}, div.content)
  end
end

-- A question stays on the page of its answer, and a listing on that of the words before it.
local function keep_lead_ins(blocks)
  local kept = pandoc.Blocks{}
  for _, block in ipairs(blocks) do
    local kind = block.t == "Div" and block.classes[1]
    if (kind == "answer" or block.t == "CodeBlock") and #kept > 0 and kept[#kept].t == "Para" then
      kept:extend(call("lead-in", "", {kept:remove()}))
    end
    if kind ~= "folded" then kept:insert(block) end
  end
  return kept
end

-- pandoc lets some punctuation act as markup, so such words go in as strings.
local function literal(word)
  if word.text:find("[%p\226]") then return typst("#" .. quoted(word.text) .. ";") end
end

local function curly(quotation)
  if quotation.quotetype == "SingleQuote" then return between("‘", quotation.content, "’") end
  return between("“", quotation.content, "”")
end

return {
  {Blocks = keep_lead_ins},
  {Table = data_table, Header = heading, Div = division, Quoted = curly},
  {Str = literal, Code = function(code) return typst("#raw(" .. quoted(code.text) .. ");") end},
}
