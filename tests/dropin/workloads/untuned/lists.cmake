# Calls a function that splits, sorts and joins lists.
function(shuffle text result)
  string(REPLACE " " ";" words "${text}")
  list(SORT words)
  list(TRANSFORM words TOUPPER)
  string(JOIN "-" joined ${words})
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

foreach(number RANGE 80000)
  math(EXPR key "${number} * 7919 % 20011")
  shuffle("the entry ${number} is filed under the key ${key}" entry_${key})
endforeach()
message(STATUS "${entry_7}")
