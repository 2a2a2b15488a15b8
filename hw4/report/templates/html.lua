-- The HTML's own markup. report.css gives it its look.

local function html(markup) return pandoc.RawBlock("html", markup) end

local function element(name, div, first, rest)
  local id = div.identifier ~= "" and ' id="' .. div.identifier .. '"' or ""
  local opening = html("<" .. name .. id .. ' class="' .. div.classes[1] .. '">')
  return pandoc.Blocks{opening}:extend(first):extend(rest):extend{html("</" .. name .. ">")}
end

function Header(heading)
  local number, numeral = heading.attributes.number, heading.attributes.numeral
  local span = number and pandoc.Span(number, {class = "number"})
    or numeral and pandoc.Span("Part " .. numeral, {class = "numeral"})
  if span then heading.content = pandoc.Inlines{span, pandoc.Space()} .. heading.content end
  heading.attributes = {}
  return heading
end

-- Browsers leave no space after a function's name.
function Math(formula)
  for _, name in ipairs{"log", "exp"} do
    formula.text = formula.text:gsub("(\\" .. name .. ") +([%a\\])", "%1\\,%2")
  end
  return formula
end

function Table(grid)
  for _, column in ipairs(grid.colspecs) do column[2] = nil end
  grid.attr = pandoc.Attr()
  -- Only a cell with a sentence in it may take several lines.
  grid = grid:walk{
    Plain = function(cell)
      if utf8.len(pandoc.utils.stringify(cell)) > 32 then
        return pandoc.Div(cell, {class = "prose"})
      end
    end,
  }
  return pandoc.Div(grid, {class = "scroll", tabindex = "0"})
end

function Div(div)
  local kind = div.classes[1]
  if kind == "folded" then
    return element("details", div, {html("<summary>Code</summary>")}, div.content)
  elseif kind == "table" or kind == "figure" then
    local words = div.content:remove(1).content
    local caption = {html("<figcaption>"), pandoc.Plain(words), html("</figcaption>")}
    if kind == "table" then return element("figure", div, caption, div.content) end
    local picture = div.content:walk{
      Image = function(image)
        image.caption = pandoc.utils.stringify(words)
        return image
      end,
    }
    return element("figure", div, picture, caption)
  elseif kind == "references" then
    return {div.content:remove(1), div}  -- the contents list no heading inside a division
  end
end
