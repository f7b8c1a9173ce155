<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="heapproof" tests="2" failures="1" errors="0">
  <testsuite name="my_malloc.c" time="2.015" tests="2" failures="1" errors="0" skipped="0">
    <properties>
      <property name="engine" value="libfuzzer" />
      <property name="seed" value="444044" />
      <property name="calls" value="9521256" />
    </properties>
    <testcase classname="my_malloc.c" name="campaign" />
    <testcase classname="my_malloc.c" name="findings/calloc-dirty-1">
      <failure type="calloc-dirty" message="call 1 returned memory that is not zeroed: byte 0 is 0xff">calloc-dirty: call 1 returned memory that is not zeroed

     dirt 0xff
  1  a = calloc 1 8       -&gt; heap+16    byte 0 is 0xff

needs fresh memory that is not zeroed; if it always is, use --without dirt
reproduce with: make -C done/findings/calloc-dirty-1</failure>
    </testcase>
  </testsuite>
</testsuites>
