<?xml version="1.0"?>
<!-- The site settings that go with these queues. -->
<configuration>
  <property>
    <name>yarn.acl.enable</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.admin.acl</name>
    <value>yarn</value>
  </property>
</configuration>
