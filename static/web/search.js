// "/" goes to the search box, as on GitHub.

document.addEventListener("keydown", (event) => {
  const box = document.getElementById("search");
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key !== "/" || !box || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  box.focus();
  box.select();
});
