// The contents mark the reader's place, and fold into a bar where there is no room beside the text.
const contents = document.querySelector("nav details");
const links = [...contents.querySelectorAll("a")];
const headings = links.map(link => document.getElementById(link.getAttribute("href").slice(1)));
const wide = matchMedia("(min-width: 70rem)");
let current;

function reveal() {
  const list = contents.querySelector("ul");
  if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

function mark() {
  const atEnd = scrollY > 0 && scrollY + innerHeight > document.documentElement.scrollHeight - 2;
  const line = atEnd ? innerHeight : 100;
  const link = links[headings.findLastIndex(heading => heading.getBoundingClientRect().top < line)];
  if (link === current) return;
  current?.removeAttribute("aria-current");
  link?.setAttribute("aria-current", "location");
  contents.querySelector("summary span").textContent = link?.textContent ?? "";
  current = link;
  if (!contents.matches(":hover")) reveal();
}

const fold = () => { contents.open = wide.matches; };
document.body.classList.add("scripted");
fold();
mark();
wide.addEventListener("change", fold);
contents.addEventListener("toggle", reveal);
links.forEach(link => link.addEventListener("click", fold));
addEventListener("keydown", event => { if (event.key === "Escape") fold(); });
addEventListener("scroll", mark, { passive: true });
